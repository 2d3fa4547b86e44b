"""Workloads that take the place of their Linux namesakes. The portable ones are not here."""
