"""The auctions: sealed ones of an item, units or bundles, and open ones on a clock."""
