"""Built-in negotiators for games of offers."""
