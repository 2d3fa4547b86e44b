"""A real machine as a testbed: this one, or one that is reached over SSH."""
