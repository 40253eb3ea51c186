"""Canonical bytes, signatures, the hash chain and the Merkle log. No I/O and no clock."""
