"""Parsers for the tables, workbooks and amounts in users' files."""
