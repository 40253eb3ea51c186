"""The arena's database, which holds its matches, its log, its tokens and its leaderboards."""
