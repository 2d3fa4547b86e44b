"""Whose machine this is."""

# True on a real machine, where other programs run and nothing but the scratch disks is ours.
is_shared = False
