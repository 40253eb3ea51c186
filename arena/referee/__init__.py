"""One match: its seats, turns, default moves and receipts."""
