"""Games of cooperation and betrayal."""
