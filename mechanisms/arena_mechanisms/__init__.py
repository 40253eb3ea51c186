"""The built-in mechanisms. They plug in by entry point, as anyone's do."""
