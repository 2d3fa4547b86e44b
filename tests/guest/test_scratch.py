"""The guard before each destructive step, on files that stand in for disks."""

import pytest

from cryptbench_guest.errors import TrialError
from cryptbench_guest.system.linux import scratch


@pytest.fixture
def disk(tmp_path, monkeypatch):
    monkeypatch.setattr(scratch, "MARKER", tmp_path / "marker")
    monkeypatch.setattr(scratch, "serial_of", lambda disk: "another")
    for name in ("disk", "disk1"):
        (tmp_path / name).write_bytes(b"precious")
    return scratch.Scratch(tmp_path / "disk", 1 << 20)


def test_nothing_is_touched_outside_a_lab_machine(disk):
    with pytest.raises(TrialError, match="not a lab machine"):
        disk.carve()
    assert disk.partition.read_bytes() == b"precious"


def test_nothing_is_touched_on_a_disk_with_another_serial(disk):
    scratch.MARKER.write_text("cb0123\n")
    with pytest.raises(TrialError, match="not the scratch disk"):
        disk.carve()
    assert disk.partition.read_bytes() == b"precious"
