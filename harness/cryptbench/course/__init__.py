"""The teaching labs: assignments, checks, hand-ins and grades."""
