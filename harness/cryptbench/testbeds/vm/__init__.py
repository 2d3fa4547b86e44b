"""The lab: host tools, golden images and virtual machines."""
