"""The arena in a browser. Each page is a module with a `routes(site)` function."""
