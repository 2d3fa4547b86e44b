from __future__ import annotations

import shutil
from typing import ClassVar

from cryptbench_guest import trees
from cryptbench_guest.contract.platforms import ALL
from cryptbench_guest.meter import Meter
from cryptbench_guest.options import MIB, Options
from cryptbench_guest.scheme import Scheme
from cryptbench_guest.workload import Result, Workload, elapsed, throughput


class TreeCopy(Workload):
    name = "tree-copy"
    summary = "Copy a tree of files into the volume, within it, and out of it."
    accepts = (trees.FILES, trees.FILE_SIZE)
    platforms = ALL
    grows = ("files",)
    tiny: ClassVar[Options] = {"files": 10}

    @classmethod
    def only_appends(cls, options: Options) -> bool:
        return True

    @classmethod
    def space(cls, options: Options) -> int:
        return 2 * trees.space(options["files"], options["file_size"])

    def run(self, volume: Scheme, meter: Meter) -> Result:
        entries = trees.layout(self.options["files"], self.options["file_size"])
        first, second = volume.directory / "first", volume.directory / "second"
        with meter.window() as writing:
            trees.write(first, entries)
        volume.drop_caches()
        with meter.window() as copying:
            trees.make_folders(second, entries)
            for entry in entries:
                # Plain reads and writes: shutil.copyfile may only share the blocks.
                with (first / entry.name).open("rb") as old, (second / entry.name).open(
                    "wb"
                ) as new:
                    shutil.copyfileobj(old, new, MIB)
        volume.drop_caches()
        with meter.window(flush=False) as reading:
            trees.read(second, entries)

        size = trees.total(entries)
        phases = {"write": writing.seconds, "copy": copying.seconds, "read": reading.seconds}
        parts = [throughput(size, seconds, name) for name, seconds in phases.items()]
        return Result([elapsed(sum(phases.values())), *parts], 2 * size, 2 * size)
