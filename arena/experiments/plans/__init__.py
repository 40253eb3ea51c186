"""Reads an experiment's plan, and expands it into the matches to play."""
