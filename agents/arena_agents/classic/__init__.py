"""Seats and guidance for `matrix_game` and `tree_game`."""
