"""What lies under a site's scratch files, where a guest cannot see it."""

import re
from pathlib import Path

from cryptbench.host.site import Site
from cryptbench.support.errors import CryptbenchError

# Makes a file as create.sh makes a scratch disk, and runs a command on it.
_ON_A_SAMPLE = """
set -eu
file=$(mktemp -p "$0" .sample.XXXXXX)
trap 'rm -f "$file"' EXIT
qemu-img create -q -f raw -o nocow=on "$file" 1M
"$@" "$file"
"""
_COPYING = {"zfs": "ZFS", "bcachefs": "bcachefs"}


def setting(site: Site) -> str:
    """What moves it."""
    if site.is_system_daemon:
        return "/var/tmp"
    return "the host's `directory`" if site.host else "XDG_STATE_HOME"


def file_system(site: Site) -> str:
    return mount(site, site.nearest_folder)[0]


def require_direct_writes(site: Site) -> None:
    write = ("qemu-io", "--nocache", "-f", "raw", "-c", "write 0 64k")
    done = site.attempt("sh", "-c", _ON_A_SAMPLE, site.nearest_folder, *write)
    if done.returncode:
        raise CryptbenchError(
            f"Scratch disks in {site.home} cannot bypass the cache of {site.title}: a direct write "
            f"to its {file_system(site)} failed ({' '.join(done.stderr.split())}). "
            f"Point {setting(site)} at an ordinary file system."
        )


def layers(site: Site) -> list[str]:
    """Those that add their own work to every scheme's, or spare some schemes the disk."""
    sample = site.attempt("sh", "-c", _ON_A_SAMPLE, site.nearest_folder, "lsattr")
    return _layers(site, *mount(site, site.nearest_folder), sample.stdout.partition(" ")[0])


def layers_of_folder(site: Site, folder: str) -> list[str]:
    """Without writing to it. The scratch file inherits its attributes, and gets `C` too."""
    attributes = site.attempt("lsattr", "-d", folder).stdout.partition(" ")[0]
    return _layers(site, *mount(site, folder), f"{attributes}C")


def layers_of_disk(site: Site, device: str) -> list[str]:
    return _layers(site, "", device, "")


def _layers(site: Site, type: str, device: str, attributes: str) -> list[str]:
    below = site.attempt(
        "lsblk", "--inverse", "--noheadings", "-ro", "TYPE,KNAME", device
    ).stdout.split()
    found = {
        "dm-crypt": "crypt" in below,
        "memory": type in ("tmpfs", "ramfs")
        or any(re.fullmatch(r"z?ram\d+", each) for each in below),
        "fscrypt": "E" in attributes,
        "FUSE": type.startswith("fuse"),
        "a compressing file system": "c" in attributes,
        "Btrfs copy-on-write": type == "btrfs" and "C" not in attributes,
        _COPYING.get(type, ""): type in _COPYING,
    }
    return [name for name, is_there in found.items() if is_there]


def mount(site: Site, folder: str | Path) -> tuple[str, str]:
    """Its type and its source."""
    found = site.attempt("findmnt", "-nv", "-o", "FSTYPE,SOURCE", "--target", folder)
    type, _, source = found.stdout.strip().split("\n")[-1].partition(" ")
    return type, source.strip()
