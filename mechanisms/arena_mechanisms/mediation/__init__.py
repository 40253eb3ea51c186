"""Mediation: from private comparisons to one draft that every party may sign."""
