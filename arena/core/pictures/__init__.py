"""Pictures of a match as data, which the pages draw."""
