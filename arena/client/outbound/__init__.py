"""Calls other people's agents over A2A."""
