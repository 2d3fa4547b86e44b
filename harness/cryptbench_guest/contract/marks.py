"""What the host and the guest both look for on a disk, or in a running system."""

from cryptbench_guest.options import MIB

LEAD = MIB  # holds no volume at either end of a host disk, so that the host sees no signature
# Fills the first MiB of a disk that the lab used last. Whatever else takes a disk writes there.
MARK = b"cryptbench scratch: may erase.\r\n" * (LEAD // 32)
BOOT_ID = "/proc/sys/kernel/random/boot_id"
