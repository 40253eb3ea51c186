"""Negotiation over several issues by offers in turn, and the readers of its scenarios."""
