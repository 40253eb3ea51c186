"""Agents for `matrix_game` and `tree_game`, and the steps that guide a model through them."""
