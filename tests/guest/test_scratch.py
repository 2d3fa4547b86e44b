"""The guard before each destructive step, on files that stand in for disks."""

import pytest

from cryptbench_guest.contract.config import GuestConfig
from cryptbench_guest.errors import TrialError
from cryptbench_guest.session import machine
from cryptbench_guest.system.linux import scratch


@pytest.mark.parametrize("marker", [None, "\n"])
def test_nothing_is_prepared_outside_a_lab_machine(tmp_path, monkeypatch, marker):
    monkeypatch.setattr(scratch, "MARKER", tmp_path / "marker")
    if marker:
        scratch.MARKER.write_text(marker)
    with pytest.raises(TrialError, match="not a lab machine"):
        machine.prepare(GuestConfig())


def test_nothing_is_touched_once_another_disk_has_the_name(tmp_path, monkeypatch):
    monkeypatch.setattr(scratch, "identity", lambda disk: "another")
    for name in ("disk", "disk1"):
        (tmp_path / name).write_bytes(b"precious")
    disk = scratch.LinuxScratch({tmp_path / "disk": "ours"}, 1 << 20)
    for step in (disk.carve, disk.claim):
        with pytest.raises(TrialError, match="not the scratch disk"):
            step()
    assert {file.read_bytes() for file in tmp_path.iterdir()} == {b"precious"}
