"""Plug-ins as users wrote them after the docs of release 0.1."""

from pathlib import Path

import pytest

pytestmark = [pytest.mark.vm, pytest.mark.full]
RELEASE = Path(__file__).parents[1] / "released/0.1"


def test_a_plug_in_that_uses_every_documented_name_runs(lab):
    run = lab.measure("run", RELEASE / "every-name.yaml")
    assert [trial.status for trial in run.select(kind="measure")] == ["ok"] * 6
    assert {trial.scheme for trial in run.select(kind="proof", status="ok")} >= {
        "by-hand",
        "reversed",
    }
