"""Double auctions: sealed markets of many buyers and many sellers."""
