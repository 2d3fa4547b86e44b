"""fio as one would type it on the mounted volume, and its own figure."""

import json

from cryptbench_guest import shell
from cryptbench_guest.options import choice, size
from cryptbench_guest.workload import Result, Workload, throughput


class ByHand(Workload):
    name = "by-hand"
    summary = "fio without the lab's gates or meter."
    accepts = (choice("rw", ["read", "write"], "As fio's."), size("size", 1 << 20, "As fio's."))
    disturbs = ()
    has_min_duration = False

    def prepare(self, volume):
        if self.options["rw"] == "read":
            self._fio(volume, "write")

    def run(self, volume, meter):
        figures = self._fio(volume, self.options["rw"])
        return Result([throughput(figures["bw_bytes"], 1)])

    def _fio(self, volume, rw):
        job = [f"--rw={rw}", f"--size={self.options['size']}", "--bs=1M", "--end_fsync=1"]
        job += ["--fallocate=none", f"--filename={volume.directory / 'data'}"]
        output = shell.run(["fio", "--name=job", "--output-format=json", *job])
        return json.loads(output)["jobs"][0][rw]
