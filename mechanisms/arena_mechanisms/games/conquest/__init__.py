"""A game of conquest and diplomacy, after "Cooperate to Compete" by O'Neill and others."""
