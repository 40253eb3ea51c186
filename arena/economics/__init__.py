"""Solves games and searches for better play. This package uses no I/O or clock."""
