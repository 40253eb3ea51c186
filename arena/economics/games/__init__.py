"""Exact solutions of games between two players who know every payoff."""
