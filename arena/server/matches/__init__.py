"""Keeps this server's matches in play, and shares the work with other replicas."""
