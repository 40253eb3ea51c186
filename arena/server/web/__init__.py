"""The arena's web pages. Each page is a module with a `routes(site)` function, listed in `app`."""
