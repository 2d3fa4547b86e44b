#!/bin/sh
# indexer FILE: stands in for a program that keeps a file in memory.
exec python3 -c '
import ctypes, mmap, signal, subprocess, sys
file = open(sys.argv[1], "rb")
pages = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
ctypes.CDLL(None).mlockall(1)
subprocess.run(["systemd-notify", "--ready"])
signal.pause()' "$1"
