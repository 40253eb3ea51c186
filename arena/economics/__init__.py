"""Preferences, and searches for better play. No I/O and no clock."""
