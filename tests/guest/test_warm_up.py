from types import SimpleNamespace

from cryptbench_guest import shell
from cryptbench_guest.measure import trial, warm_up
from cryptbench_guest.options import GIB, MIB
from cryptbench_guest.workloads.fio_patterns import SequentialRead, SequentialWrite


def test_each_scheme_and_workload_runs_tiny_once_in_each_boot(monkeypatch, tmp_path):
    passes = []
    monkeypatch.setattr(trial, "renew", lambda volume: None)
    monkeypatch.setattr(trial, "run_pass", lambda v, w, meter: passes.append((v.name, w)))
    plain, luks = (SimpleNamespace(name=name, options={}) for name in ("plain", "luks"))
    read, write = SequentialRead({"size": GIB}), SequentialWrite({"size": GIB})
    for boot in ("first", "second"):
        monkeypatch.setattr(shell, "WORK", tmp_path / boot)
        shell.WORK.mkdir()
        for volume, workload in [(plain, read), (luks, read), (luks, write), (plain, write)] * 2:
            warm_up.once_a_boot(volume, workload)
    order = [("plain", "seq-read"), ("luks", "seq-read"), ("luks", "seq-write")]
    assert [(scheme, workload.name) for scheme, workload in passes] == order * 2
    assert all(workload.options["size"] <= 2 * MIB for _, workload in passes)
