import json
import re

import pytest

pytestmark = pytest.mark.vm
ONLY_IN_THE_EXTRA_IMAGE = {"zfs", "out-of-core"}


def ran(run):
    return {name for trial in run.select(status="ok") for name in trial.factors.values()}


def test_every_scheme_and_workload_of_the_default_image_runs_once(lab):
    listed = (lab.cryptbench("list", topic, "--json") for topic in ("schemes", "workloads"))
    items = [item for listing in listed for item in json.loads(listing)]
    names = {item["name"] for item in items if "Linux" in item["runs_on"]}
    assert names - ran(lab.measure("selftest", "debian-13", "--quick")) == ONLY_IN_THE_EXTRA_IMAGE


@pytest.mark.full
def test_every_cipher_is_proven_and_every_workload_runs_on_three_schemes(lab):
    run = lab.measure("selftest", "debian-13")
    missing = {re.search(r"has no (\w+)|$", t.reason)[1] for t in run.select(status="skipped")}
    assert missing == {"truecrypt", "veracrypt", "zfs", "nwchem"}
    assert all(trial.proof.read_back for trial in run.select(kind="proof", status="ok"))
