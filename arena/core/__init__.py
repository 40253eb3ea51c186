"""The contracts for mechanisms and agents, and exact data. This package uses no I/O or clock."""
