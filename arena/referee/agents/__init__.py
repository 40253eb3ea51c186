"""Calls local agents, in this process or in one of their own, and keeps their time."""
