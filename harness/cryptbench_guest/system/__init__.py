"""The guest's operating system. `linux` and `windows` know nothing of each other."""
