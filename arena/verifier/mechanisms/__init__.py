"""Checks of a mechanism or a set of bids, which need no transcript."""
