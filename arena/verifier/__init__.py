"""Bytes in, report out. No I/O and no clock."""
