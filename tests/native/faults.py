"""Workloads that leave as much behind as they can."""

import os
import signal
import time

from cryptbench_guest import shell
from cryptbench_guest.workload import Workload


class Fails(Workload):
    name = "fails"
    summary = "Leaves dirty data, a daemon in the volume and a mount on top of it."
    disturbs = ()
    warms_up = False

    def run(self, volume, meter):
        folder = volume.directory
        shell.spawn(["setsid", "sleep", "86399"], log=folder / "log", cwd=folder)
        (folder / "point").mkdir()
        shell.run(["mount", "-t", "tmpfs", "left-behind", folder / "point"])
        print("a line of its own")
        self.end()

    def end(self):
        return self.options["comits"]


class Hangs(Fails):
    name = "hangs"

    def end(self):
        (shell.WORK / "hanging").touch()
        time.sleep(86400)


class Dies(Fails):
    name = "dies"

    def end(self):
        os.kill(os.getpid(), signal.SIGKILL)
