"""Double auctions."""
