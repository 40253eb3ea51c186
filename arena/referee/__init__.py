"""Runs one match: its seats, turns, default moves and receipts.

`referee.Referee` turns moves into records. `runner.MatchRunner` asks local agents for theirs.
"""
