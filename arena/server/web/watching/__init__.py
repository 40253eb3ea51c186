"""What spectators are shown of a match."""
