"""A workload that fails, and leaves the volume as busy as it can."""

from cryptbench_guest import shell
from cryptbench_guest.errors import TrialError
from cryptbench_guest.system.linux import devices
from cryptbench_guest.workload import Workload


class Abandon(Workload):
    name = "abandon"
    summary = "Fails with dirty data, a process in the volume and its mapping suspended."
    warms_up = False

    def run(self, volume, meter):
        shell.spawn(["sleep", "9999"], log=volume.directory / "log", cwd=volume.directory)
        (volume.directory / "dirty").write_bytes(bytes(100_000))
        mapping = devices.sysfs(volume.device) / "dm/name"
        if mapping.exists():
            shell.run(["dmsetup", "suspend", "--nolockfs", mapping.read_text().strip()])
        raise TrialError("abandoned")
