"""The bargaining games, and the protocol of offers that two of them share."""
