"""Devices, mounts, processes and the scratch disks of Linux."""
