"""The package that has a program, for a machine on which the lab installs nothing."""

from __future__ import annotations

# Debian's name, and Fedora's. Any other program is in a package of its own name.
_PACKAGES = {
    ("cryptsetup", "integritysetup"): ("cryptsetup-bin", "cryptsetup integritysetup"),
    ("dmsetup",): ("dmsetup", "device-mapper"),
    ("lvm",): ("lvm2", "lvm2"),
    ("losetup",): ("mount", "util-linux"),
    ("setsid", "unshare", "fstrim"): ("util-linux", "util-linux"),
    ("mke2fs",): ("e2fsprogs", "e2fsprogs"),
    ("mkfs.xfs",): ("xfsprogs", "xfsprogs"),
    ("mkfs.btrfs",): ("btrfs-progs", "btrfs-progs"),
    ("mkfs.f2fs",): ("f2fs-tools", "f2fs-tools"),
    ("mkfs.vfat",): ("dosfstools", "dosfstools"),
    ("mkntfs",): ("ntfs-3g", "ntfsprogs"),
    ("mkreiserfs",): ("reiserfsprogs", "reiserfs-utils"),
    ("ecryptfs-add-passphrase",): ("ecryptfs-utils", "ecryptfs-utils"),
    ("keyctl",): ("keyutils", "keyutils"),
    ("encfs",): ("encfs", "fuse-encfs"),
    ("fusermount3",): ("fuse3", "fuse3"),
    ("zfs", "zpool"): ("zfsutils-linux", "zfs"),
    ("iozone",): ("iozone3", "iozone"),
    ("xz",): ("xz-utils", "xz"),
    ("pgbench", "postgres"): ("postgresql", "postgresql-server postgresql-contrib"),
    ("systemd-cryptenroll",): ("systemd-cryptsetup", "systemd-udev"),
}


def of(program: str, is_debian: bool) -> str:
    names = next((names for known, names in _PACKAGES.items() if program in known), None)
    return names[not is_debian] if names else program
