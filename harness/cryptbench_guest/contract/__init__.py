"""Plain data that the host and the guest both read."""
