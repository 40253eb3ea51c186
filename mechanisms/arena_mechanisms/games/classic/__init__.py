"""Textbook games for two seats, after Hua et al. (2024), "Game-theoretic LLM"."""
