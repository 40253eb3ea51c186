"""Runs an experiment's plan, and reads the folder that it leaves."""
