"""What the lab measures of each scheme, against what its design implies."""

from dataclasses import astuple

import pytest

pytestmark = [pytest.mark.vm, pytest.mark.full]
BLOCK = range(13, 17)  # a garbled block may keep its first or last byte by chance
EXPERIMENT = """
schemes:
  - luks: {integrity: [none, hmac-sha256], volume_size: 96MiB}
  - fscrypt
  - ecryptfs
  - gocryptfs
workloads: [seq-read: {size: 1MiB}]
rounds: 1
min_duration: 0
"""


@pytest.fixture(scope="module")
def run(lab):
    return lab.run(EXPERIMENT)


@pytest.mark.parametrize(
    ("scheme", "words", "garbled"),
    [
        ("plain", "readable readable readable unnoticed", [1]),
        ("luks integrity=none volume_size=96MiB", "hidden hidden hidden unnoticed", BLOCK),
        ("luks integrity=hmac-sha256 volume_size=96MiB", "hidden hidden hidden detected", [None]),
        ("fscrypt", "hidden readable readable unnoticed", BLOCK),
        ("ecryptfs", "readable readable readable unnoticed", range(16, 33)),
        ("gocryptfs", "hidden readable readable detected", [None]),
    ],
)
def test_exposure(run, scheme, words, garbled):
    [proof] = run.select(kind="proof", scheme=scheme)
    assert astuple(proof.exposure)[:4] == tuple(words.split())
    assert proof.exposure.garbled_bytes in garbled
