"""A PostgreSQL of the lab's own, apart from any that the machine runs."""
