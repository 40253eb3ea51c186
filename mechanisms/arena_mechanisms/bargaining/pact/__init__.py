"""PACT: a buyer and a seller talk and quote for many rounds."""
