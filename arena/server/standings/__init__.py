"""From ended matches to leaderboards: who played, which matches count, and the work of counting."""
