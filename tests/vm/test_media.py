"""Modelled media, and the time that is stretched around them. All of it is counted time."""

import pytest

from cryptbench_guest.contract.profiles import PROFILES

pytestmark = [pytest.mark.vm, pytest.mark.full]


def test_no_scheme_outruns_a_usb_stick(lab):
    run = lab.run("""
machine: {clock: counted, memory: 512MiB, disk: {media: usb-stick, size: 256MiB}}
schemes:
  - plain: {filesystem: [ext4, vfat]}
  - luks: {workqueues: [true, false]}
  - luks: {backing: preallocated-file}
  - fscrypt
  - ecryptfs
  - gocryptfs
workloads: [seq-write: {size: 10MiB}]
rounds: 1
exposure: false
""")
    trials = run.select(kind="measure")
    assert {trial.status for trial in trials} == {"ok"}
    assert max(t.metrics[0].value for t in trials) < 1.15 * PROFILES["usb-stick"].write_rate
