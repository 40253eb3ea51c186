"""Searches of one-shot rules for profitable lies and other flaws."""
