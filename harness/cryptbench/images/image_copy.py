"""Puts a golden image on a site. It is known there by its digest, and so is copied once."""

from pathlib import Path

from cryptbench.host.site import Site
from cryptbench.images.image import Image, checksum
from cryptbench.support.console import say

# Only a copy that arrived whole gets its name.
_RECEIVE = """
set -eu
mkdir -p "${1%/*}"
draft=$(mktemp "$1.XXXXXX")
trap 'rm -f "$draft"' EXIT
cat >"$draft"
[ -z "$2" ] || [ "$(sha256sum <"$draft")" = "$2  -" ] || { echo The copy is damaged. >&2; exit 1; }
chmod 444 "$draft" && sync "$draft" && mv -f "$draft" "$1"
"""


def disk(site: Site, image: Image) -> Path:
    if not (site.host or site.is_system_daemon):
        return image.disk
    if not image.base:
        return _place(site, image, image.disk, _identity(image) if site.host else "")
    # Its digest is not that of its file.
    below, there = disk(site, image.base), _place(site, image, image.disk, checksum(image.disk))
    site.run("ln", "-sfn", below.parent, there.parent / "base")
    return there


def disks(site: Site, image: Image) -> dict[str, str]:
    """The fields of the Terraform module's `machine` that name the image."""
    below = {"image_base": str(disk(site, image.base))} if image.base else {}
    return below | {"image": str(disk(site, image))}


def kernel(site: Site, image: Image) -> Path:
    return _place(site, image, image.kernel, "") if site.host else image.kernel


def _identity(image: Image) -> str:
    return image.digest.partition(":")[2]


def _place(site: Site, image: Image, file: Path, expected: str) -> Path:
    there = Path(site.remote_directory or site.home, "images", _identity(image), file.name)
    if site.attempt("test", "-f", there).returncode:
        say(f"Copying {image.folder.name}/{file.name} to {site.title if site.host else site.home}")
        site.run("sh", "-c", _RECEIVE, "sh", there, expected, stdin=file)
    return there
