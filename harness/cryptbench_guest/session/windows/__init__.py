"""A session on Windows."""
