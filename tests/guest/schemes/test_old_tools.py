"""What Ubuntu 22.04's versions of the tools cannot do is a skip, and not a failure."""

from pathlib import Path

import pytest

from cryptbench_guest.errors import Unsupported
from cryptbench_guest.schemes import cryfs, luks
from cryptbench_guest.stacked import StackedScheme
from cryptbench_guest.system import needs
from cryptbench_guest.system.scratch import Scratch
from cryptbench_guest.volumes.mapped import MappedScheme

SCRATCH = Scratch(Path("/dev/none"), 0)


def test_cryfs_before_0_11(tmp_path, monkeypatch):
    monkeypatch.setattr(StackedScheme, "check_needs", lambda self: None)
    monkeypatch.setenv("PATH", str(tmp_path))

    def check(version):
        (tmp_path / "cryfs").write_text(f"#!/bin/sh\necho CryFS Version {version}\n")
        (tmp_path / "cryfs").chmod(0o755)
        cryfs._version.cache_clear()
        cryfs.Cryfs({}, SCRATCH).check_needs()

    check("0.11.4")
    check("1.0.1")
    with pytest.raises(Unsupported, match=r"older than 0\.11"):
        check("0.10.2")


@pytest.mark.parametrize("folder", ["lib/x86_64-linux-gnu", "lib/i386-linux-gnu", "lib64"])
def test_a_tpm_unlock_without_systemds_plug_in(tmp_path, monkeypatch, folder):
    monkeypatch.setattr(MappedScheme, "check_needs", lambda self: None)
    monkeypatch.setattr(needs, "require", str)
    monkeypatch.setattr(luks, "LIBRARIES", tmp_path)
    monkeypatch.setattr(luks, "TPM", tmp_path)
    plugins = tmp_path / folder / "cryptsetup"
    plugins.mkdir(parents=True)
    with pytest.raises(Unsupported, match="no TPM plug-in"):
        luks.Luks({"unlock": "tpm"}, SCRATCH).check_needs()
    (plugins / "libcryptsetup-token-systemd-tpm2.so").touch()
    luks.Luks({"unlock": "tpm"}, SCRATCH).check_needs()
