"""Built-in agents for `supply_chain`."""
