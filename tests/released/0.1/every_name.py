"""The documented names that the shipped plug-ins do not use."""

from __future__ import annotations

import time
from contextlib import contextmanager
from pathlib import Path

from cryptbench_guest import data, errors, shell, trees
from cryptbench_guest.options import KIB, MIB, choice, count, duration, file, flag, size, text
from cryptbench_guest.probes import crypto
from cryptbench_guest.scheme import Scheme
from cryptbench_guest.stacked import LOWER_OPTIONS, StackedScheme
from cryptbench_guest.workload import Result, Workload, elapsed, latencies, rate


class ByHand(Scheme):
    name = "by-hand"
    summary = "Built on Scheme itself."
    programs = ("cryptsetup",)
    modules = ("dm-crypt",)
    accepts = (size("volume_size", 64 * MIB, "Of the volume."),)

    @property
    def encrypts(self):
        return True

    def create(self):
        self.disk = self.scratch.carve(self.options["volume_size"])
        self._map()
        shell.run(["mke2fs", "-qFt", "ext4", "/dev/mapper/by-hand"])
        shell.run(["cryptsetup", "close", "by-hand"])

    def _map(self):
        plain = ["--type=plain", "--hash=sha512", "--cipher=aes-xts-plain64", "--key-size=512"]
        shell.run(["cryptsetup", "open", *plain, self.disk, "by-hand"], stdin=self.passphrase)

    def open(self):
        self._map()
        self.directory.mkdir(parents=True, exist_ok=True)
        shell.run(["mount", "-o", "noinit_itable", "/dev/mapper/by-hand", self.directory])

    def close(self):
        shell.run(["umount", self.directory])
        shell.run(["cryptsetup", "close", "by-hand"])

    def flush(self):
        shell.run(["sync", "-f", self.directory])

    @contextmanager
    def without_key(self):
        yield None

    def expected(self):
        return {"key_bits": 256}

    def describe(self):
        return crypto.dm_crypt_settings("by-hand")


class Reversed(StackedScheme):
    name = "reversed"
    summary = "gocryptfs, under another name."
    mount_type = "fuse.gocryptfs"
    programs = ("gocryptfs",)
    modules = ("fuse",)
    accepts = (flag("quiet", True, "Say little."), *LOWER_OPTIONS)

    @classmethod
    def conflict(cls, options):
        return None if options["quiet"] else "it is always quiet"

    def initialise(self):
        shell.run(["gocryptfs", "-init", "-q", "-scryptn=10", self.store], stdin=self.passphrase)

    def mount(self):
        shell.run(["gocryptfs", "-q", self.store, self.directory], stdin=self.passphrase)


class Tour(Workload):
    name = "tour"
    summary = "One of each."
    accepts = (
        count("files", 10, "In the tree."),
        choice("order", ["up", "down"], "Of reading."),
        duration("pause", 0.001, "Between files."),
        text("title", "", "Of the raw output."),
        file("note", "Copied to the raw output."),
    )
    cache = "mixed"
    grows = ("files",)
    has_min_duration = False

    @classmethod
    def target(cls, options):
        return "directory"

    @classmethod
    def space(cls, options):
        return trees.space(options["files"], 4 * KIB) + MIB

    def prepare(self, volume):
        if self.options["order"] == "down":
            raise errors.Unsupported("it only reads upwards")
        self.tree = trees.layout(self.options["files"], 4 * KIB)
        trees.write(volume.directory, self.tree)
        data.fill(volume.file_or_device("large"), MIB)

    def run(self, volume, meter):
        volume.drop_caches()
        with meter.window(flush=False) as window:
            began = time.perf_counter()
            trees.read(volume.directory, self.tree)
            times = [time.perf_counter() - began] * 2
        metrics = [rate(len(self.tree), window.seconds), elapsed(window.seconds), *latencies(times)]
        raw = {"note.txt": Path(self.options["note"]).read_text()}
        return Result(metrics, read_bytes=trees.total(self.tree), written_bytes=0, raw=raw)
