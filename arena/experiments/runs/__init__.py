"""Experiments: a plan, its run, and the folder that holds its transcripts."""
