"""The verifier, which turns a transcript's bytes into a report. It uses no I/O or clock."""
