"""The built-in agents. Each is one function from a turn to an action."""
