"""Writes an experiment's report: a page, charts and tables, recomputed from its transcripts."""
