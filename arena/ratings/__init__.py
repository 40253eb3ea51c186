"""Ratings with intervals, from a plain list of results."""
