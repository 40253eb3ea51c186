"""Matches played in this process."""
