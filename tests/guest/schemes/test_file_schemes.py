"""Reading settings from what the real tools wrote. `selftest` runs the schemes themselves."""

from pathlib import Path

import pytest

from cryptbench.support.errors import InputError
from cryptbench_guest.errors import TrialError
from cryptbench_guest.schemes import cryfs, encfs, fscrypt, gocryptfs

CAPTURED = Path(__file__).with_name("captured")


@pytest.mark.parametrize(
    ("file", "cipher"),
    [("gcm", "aes-256-gcm"), ("siv", "aes-256-siv"), ("xchacha", "xchacha20-poly1305")],
)
def test_gocryptfs_cipher(file, cipher):
    assert gocryptfs.parse_cipher((CAPTURED / f"gocryptfs-{file}.conf").read_text()) == cipher


def test_encfs_settings():
    assert encfs.parse_settings((CAPTURED / "encfs-standard.xml").read_text()) == {
        "cipher": "aes",
        "key_bits": 256,
        "block_size": 1024,
        "authenticated": False,
        "name_encoding": "block",
    }
    assert encfs.parse_settings((CAPTURED / "encfs-blowfish.xml").read_text()) == {
        "cipher": "blowfish",
        "key_bits": 128,
        "block_size": 1024,
        "authenticated": True,
        "name_encoding": "stream",
    }


def test_cryfs_settings():
    output = (CAPTURED / "cryfs-mount.txt").read_text()
    assert cryfs.parse_settings(output) == {"cipher": "xchacha20-poly1305", "block_size": 16384}
    with pytest.raises(TrialError, match="did not print"):
        cryfs.parse_settings(output.partition("---")[0])


def test_an_fscrypt_policy_with_other_modes_is_not_taken_for_a_known_one():
    xts_with_hctr2_names = bytes([2, 1, 10, 3])
    assert fscrypt.parse_policy(xts_with_hctr2_names)["cipher"] == "modes 1 and 10"


@pytest.mark.parametrize(
    ("scheme", "reason"),
    [
        ("ecryptfs: {cipher: cast5, key_bits: 256}", "cast5 takes only key_bits: 128"),
        ("encfs: {block_size: 100}", "multiple of 16"),
        ("encfs: {encrypt_names: false, name_encoding: stream}", "needs encrypt_names"),
        ("fscrypt: {filesystem: xfs}", "f2fs"),
        ("zfs: {record_size: 12KiB}", "power of two"),
    ],
)
def test_the_plan_refuses_impossible_options(planned, scheme, reason):
    with pytest.raises(InputError, match=reason):
        planned(f"schemes: [plain, {{{scheme}}}]")


def test_zfs_is_compared_with_unencrypted_zfs_of_the_same_record_size(planned):
    plan = planned("schemes: [{zfs: {record_size: [16KiB, 128KiB]}}]")
    options = {scheme.label: scheme.options for scheme in plan.schemes}
    compared = [(c.scheme.options, options[c.baseline[1]]) for c in plan.cells if c.baseline]
    assert len(plan.cells) == 4
    assert [own["cipher"] for own, _ in compared] == ["aes-256-gcm"] * 2
    assert all(baseline == {**own, "cipher": "none"} for own, baseline in compared)
