"""The issues of a negotiation, and each party's utility for a deal."""
