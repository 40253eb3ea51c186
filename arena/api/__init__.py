"""One module for each function that `arena` exports, such as `play` and `verify`."""
