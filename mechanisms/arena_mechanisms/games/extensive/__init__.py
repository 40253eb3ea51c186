"""Any finite game with chance and hidden information, read from one of Gambit's files."""
