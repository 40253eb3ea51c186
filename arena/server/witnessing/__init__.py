"""Both sides of the witness protocol: a witness, and an arena that asks for cosignatures."""
