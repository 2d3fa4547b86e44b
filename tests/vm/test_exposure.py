"""What the lab measures of each scheme, against what its design implies."""

import pytest

pytestmark = [pytest.mark.vm, pytest.mark.full]
BLOCK = range(13, 17)  # a garbled block may keep its first or last byte by chance


@pytest.mark.parametrize(
    ("scheme", "expected"),
    [
        ("plain", ("readable", "readable", "readable", "unnoticed", [1])),
        ("luks", ("hidden", "hidden", "hidden", "unnoticed", BLOCK)),
        (
            "luks: {integrity: hmac-sha256, volume_size: 96MiB}",
            ("hidden", "hidden", "hidden", "detected", [None]),
        ),
        ("fscrypt", ("hidden", "readable", "readable", "unnoticed", BLOCK)),
        ("ecryptfs", ("readable", "readable", "readable", "unnoticed", range(16, 33))),
        ("gocryptfs", ("hidden", "readable", "readable", "detected", [None])),
    ],
)
def test_exposure(lab, scheme, expected):
    run = lab.run(f"schemes: [{scheme}]\nworkloads: [seq-read: {{size: 1MiB}}]\nrounds: 1")
    [proof] = (t for t in run.select(kind="proof") if t.scheme.startswith(scheme.split(":")[0]))
    *words, garbled = proof.exposure.model_dump().values()
    assert words == list(expected[:4])
    assert garbled in expected[4]
