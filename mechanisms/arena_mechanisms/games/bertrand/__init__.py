"""Bertrand competition: two firms set prices round after round."""
