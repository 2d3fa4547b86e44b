"""Plumbing that knows nothing of encryption or of experiments."""
