"""Formulas over the terms of a deal: their syntax, and their exact arithmetic."""
