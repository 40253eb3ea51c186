"""Scripted players of conquest."""
