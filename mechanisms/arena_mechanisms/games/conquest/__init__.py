"""A C2C-style game of conquest, after "Cooperate to Compete" by O'Neill and others."""
