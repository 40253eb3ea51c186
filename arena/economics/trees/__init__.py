"""Game trees of small mechanisms, with best responses and equilibria on them."""
