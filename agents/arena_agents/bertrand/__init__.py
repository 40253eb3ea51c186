"""Built-in agents for `bertrand`."""
