"""A sealed auction of an item that has the same, unknown worth to every seat."""
