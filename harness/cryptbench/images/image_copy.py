"""Puts a golden image on a site. It is known there by its digest, and so is copied once."""

from pathlib import Path

from cryptbench.host.site import Site
from cryptbench.images.image import Image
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
    if site.is_system_daemon:
        return _place(site, image, image.disk, "")
    return _place(site, image, image.disk, _checksum(image)) if site.host else image.disk


def kernel(site: Site, image: Image) -> Path:
    return _place(site, image, image.kernel, "") if site.host else image.kernel


def _checksum(image: Image) -> str:
    return image.digest.partition(":")[2]


def _place(site: Site, image: Image, file: Path, checksum: str) -> Path:
    there = Path(site.remote_directory or site.home, "images", _checksum(image), file.name)
    if site.attempt("test", "-f", there).returncode:
        say(f"Copying {image.folder.name}/{file.name} to {site.title if site.host else site.home}")
        site.run("sh", "-c", _RECEIVE, "sh", there, checksum, stdin=file)
    return there
