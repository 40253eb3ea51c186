"""Plays an experiment's matches that have seats for people."""
