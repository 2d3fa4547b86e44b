"""The guest's operating system. `current` chooses between `linux` and `windows`."""
