"""Turns ended matches into leaderboards, in the background."""
