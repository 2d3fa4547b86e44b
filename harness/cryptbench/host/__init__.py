"""A computer that runs machines, and its programs."""
