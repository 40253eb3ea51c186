"""Access control, sign-in and limits for every HTTP request."""
