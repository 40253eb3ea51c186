"""Reads what the operator points at: files, code of their own, and the data folder."""
