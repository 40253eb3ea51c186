"""The beauty contest: each seat guesses a fraction of the mean guess."""
