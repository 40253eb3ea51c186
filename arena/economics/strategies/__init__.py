"""Tests whether a strategy is best in a game of any length: on its whole tree, or by a search."""
