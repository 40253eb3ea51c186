"""Deal or No Deal: two seats divide a pool of items."""
