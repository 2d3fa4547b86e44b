"""A user's fio job file: made safe, read by fio itself, checked, and set up for the meter."""
