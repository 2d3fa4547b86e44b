"""The declarations of the golden images, in images/NAME/image.yaml."""

import functools
import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from ruamel.yaml import YAML

from cryptbench.images import downloads
from cryptbench.support import paths
from cryptbench.support.errors import InputError, suggest

FOLDER = paths.DATA / "images"
BOOTSTRAP = FOLDER / "bootstrap"
MINIMAL_CLOUD = FOLDER / "minimal-cloud"
PYTEST = FOLDER / "pytest"
LINUX_TEMPLATE = paths.DATA / "packer" / "linux"
CLOUD_TEMPLATE = paths.DATA / "packer" / "cloud"
WINDOWS_TEMPLATE = paths.DATA / "packer" / "windows"
VERIFIED = paths.DATA / "docs" / "verified.md"


@dataclass(frozen=True)
class Cloud:
    """An image made from a vendor's cloud image. Files are names in downloads.yaml."""

    disk: str | None = None  # None for a stock Debian that is bootstrapped here
    payload: Sequence[str] = ()
    optional_packages: Sequence[str] = ()
    credentials: Sequence[str] = ()  # the names of environment variables


@dataclass(frozen=True)
class Windows:
    """An image installed from a Windows ISO. Files are names in downloads.yaml."""

    version: str
    iso: str
    edition: int
    disk_gib: int
    hardware: Mapping[str, str]  # uuid, mac and disk_serial, of the build and of every clone
    firmware: Literal["bios", "uefi"]
    secure_boot: bool
    tpm: Literal["1.2", "2.0"]
    buses: Sequence[str]  # those that it has a driver for
    drivers: str
    drivers_folder: str
    payload: Sequence[str]
    optional_payload: Sequence[str]
    updates: Sequence[str] = ()


@dataclass(frozen=True)
class ImageRecipe:
    name: str
    summary: str
    suite: str = ""
    architecture: str = "amd64"
    packages: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()
    overlays: tuple[Path, ...] = ()  # files for the bootstrap's tree
    cloud: Cloud | None = None
    windows: Windows | None = None
    min_memory_mib: int = 0

    @property
    def verified(self) -> str:
        """How far the project has run it: the last cell of its row in docs/verified.md."""
        rows = (line.strip("| ").split(" | ") for line in VERIFIED.read_text("utf-8").splitlines())
        own = (row[-1] for row in rows if row[0] == "Guest" and f"`{self.name}`" in row[1])
        return next(own, "checked offline")

    @property
    def platform(self) -> Literal["linux", "windows"]:
        return "windows" if self.windows else "linux"

    @property
    def ssh_user(self) -> str:
        """The administrator account that holds the lab's key."""
        return "cryptbench" if self.windows else "root"

    @property
    def downloads(self) -> list[str]:
        """Those that a build needs, and the optional ones that the user has supplied."""
        if windows := self.windows:
            supplied = filter(downloads.is_supplied, windows.optional_payload)
            return [windows.iso, windows.drivers, *windows.updates, *windows.payload, *supplied]
        return [*filter(None, [self.cloud.disk]), *self.cloud.payload] if self.cloud else []

    @property
    def sources(self) -> list[Path]:
        """The templates and scripts that build it."""
        if self.windows:
            return [PYTEST, WINDOWS_TEMPLATE]
        if self.cloud:
            stock = [] if self.cloud.disk else [MINIMAL_CLOUD]
            return [*stock, PYTEST, BOOTSTRAP, CLOUD_TEMPLATE, LINUX_TEMPLATE]
        return [PYTEST, BOOTSTRAP, *self.overlays, LINUX_TEMPLATE]

    def with_packages(self, extra: Iterable[str]) -> "ImageRecipe":
        if self.windows:
            return self
        return replace(self, packages=(*self.packages, *sorted(set(extra) - set(self.packages))))

    @property
    def inputs_hash(self) -> str:
        """Of the declared inputs, the downloads' identities and the scripts' bytes."""
        route = self.cloud or self.windows
        declared = {
            "bootstrap": [self.suite, self.architecture],
            "packages": self.packages,
            "checks": self.checks,
            "modules": self.modules,
            "route": route and {key: value for key, value in asdict(route).items() if value},
            "downloads": [*map(downloads.identity, self.downloads)],
        }
        digest = hashlib.sha256(json.dumps(declared, sort_keys=True).encode())
        for folder in self.sources:
            for file in sorted(path for path in folder.rglob("*") if path.is_file()):
                digest.update(f"\0{file.relative_to(folder)}\0".encode() + file.read_bytes())
        return digest.hexdigest()[:12]


def names() -> list[str]:
    return sorted(file.parent.name for file in FOLDER.glob("*/image.yaml"))


@functools.cache
def recipe(name: str) -> ImageRecipe:
    """What a declaration extends lends it everything but its summary."""
    if name not in names():
        raise InputError(f"Unknown image '{name}'. {suggest(name, names())}")
    declared = YAML(typ="safe").load(FOLDER / name / "image.yaml")
    base = recipe(declared["extends"]) if "extends" in declared else ImageRecipe(name, "")
    inherited = (declared.get("renamed", {}).get(package, package) for package in base.packages)
    kept = (module for module in base.modules if module not in declared.get("without_modules", ()))
    added = (package for group in declared.get("packages", {}).values() for package in group)
    return replace(
        base,
        **declared.get("bootstrap", {}),
        name=name,
        summary=declared["summary"],
        packages=(*inherited, *added),
        checks=(*base.checks, *declared.get("checks", ())),
        modules=(*kept, *declared.get("modules", ())),
        overlays=(*base.overlays, *(FOLDER / name).glob("overlay")),
        cloud=_overridden(Cloud, base.cloud, declared.get("cloud")),
        windows=_overridden(Windows, base.windows, declared.get("windows")),
        min_memory_mib=declared.get("min_memory_mib", base.min_memory_mib),
    )


def _overridden(kind: type, inherited: Any, declared: dict[str, Any] | None) -> Any:
    if declared is None:
        return inherited
    return replace(inherited, **declared) if inherited else kind(**declared)
