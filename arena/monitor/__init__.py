"""Watching an arena's log from outside."""
