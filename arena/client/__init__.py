"""A player's side: join an arena, sign, keep receipts and check the result."""
