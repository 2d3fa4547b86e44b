"""A small, bootable copy of the running system, which times its own start and end."""
