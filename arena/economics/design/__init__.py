"""Designs optimal mechanisms for finite priors, by linear programming with an exact recheck."""
