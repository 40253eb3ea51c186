"""Computes ratings with confidence intervals from a plain list of results."""
