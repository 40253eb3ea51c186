"""The contracts that everything else stands on. No I/O and no clock."""
