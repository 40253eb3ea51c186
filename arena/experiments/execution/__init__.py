"""Plays an experiment's matches, on worker processes or on threads."""
