"""Prepares what spectators see of a public match, live and as a replay."""
