"""Judging the report of a real clone, in which one unit failed."""

from pathlib import Path

import pytest

from cryptbench_guest.errors import TrialError
from cryptbench_guest.workloads.root_clone import report

DEGRADED = report.read(Path(__file__).with_name("captured") / "degraded")
RUNNING = {**DEGRADED, "state": "running\n", "failed-units": ""}
TABLE = DEGRADED["table"].strip()


def test_the_marks_become_durations():
    assert {metric.name: metric.amount for metric in report.metrics(RUNNING)} == pytest.approx(
        {
            "boot": 10.352286,
            "initrd": 5.422287,
            "userspace": 2.601976,
            "program_start": 0.055339,
            "shutdown": 0.947864,
        },
        abs=1e-6,
    )


def test_only_the_disks_number_may_change_with_the_boot():
    report.check(RUNNING, TABLE.replace("253:33", "254:17"))
    with pytest.raises(TrialError, match="opened its root as"):
        report.check(RUNNING, f"{TABLE} 1 no_read_workqueue")


@pytest.mark.parametrize(
    ("files", "table", "reason"),
    [
        (DEGRADED, TABLE, "ended degraded: systemd-networkd-persistent-storage.service"),
        (RUNNING, "", "root was /dev/mapper/root, not /dev/vdc1"),
        (
            {**RUNNING, "marks": RUNNING["marks"].replace("Status=0", "Status=127")},
            TABLE,
            "the program failed",
        ),
    ],
)
def test_a_wrong_boot_fails_with_the_report_as_evidence(files, table, reason, capsys):
    with pytest.raises(TrialError, match=reason):
        report.check(files, table)
    assert files["mounts"] in capsys.readouterr().out


def test_no_report_is_a_failure(tmp_path):
    with pytest.raises(TrialError, match="did not boot"):
        report.read(tmp_path / "missing")
