"""The media that a guest can model."""

from __future__ import annotations

from dataclasses import dataclass, replace

UNTHROTTLED = "unthrottled"  # the machine's real scratch disk
_MB = 1_000_000


@dataclass(frozen=True)
class Profile:
    read_rate: int | None  # bytes a second
    write_rate: int | None
    latency: float  # seconds a request
    depth: int  # requests served at once
    rotational: bool = False

    @property
    def operations(self) -> float | None:
        """The most requests a second."""
        return self.depth / self.latency if self.latency else None

    def slowed(self, factor: float) -> Profile:
        read, write = (rate and round(rate / factor) for rate in (self.read_rate, self.write_rate))
        return replace(self, read_rate=read, write_rate=write, latency=self.latency * factor)


PROFILES = {
    "ram": Profile(None, None, 0, 128),
    "ssd": Profile(259 * _MB, 132 * _MB, 0.0004, 4),
    "nvme": Profile(3500 * _MB, 3300 * _MB, 0.000053, 32),
    "hdd-5400": Profile(50 * _MB, 48 * _MB, 0.009, 3, rotational=True),
    "hdd-7200": Profile(70 * _MB, 68 * _MB, 0.0064, 3, rotational=True),
    "hdd-10000": Profile(120 * _MB, 115 * _MB, 0.0045, 3, rotational=True),
    "usb-disk": Profile(30 * _MB, 26 * _MB, 0.009, 1, rotational=True),
    "usb-stick": Profile(20 * _MB, 8 * _MB, 0.001, 1),
}
