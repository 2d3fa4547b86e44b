"""One file a scheme. One that has a Linux scheme's name takes its place on Windows."""
