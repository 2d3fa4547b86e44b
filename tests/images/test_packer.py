"""A build waits by progress. A script plays Packer and its guest."""

import json

import pytest

from cryptbench.host import serial_log, system_packages, tools
from cryptbench.images import build_watch, packer, recipes
from cryptbench.support.errors import CryptbenchError


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Each look at the guest takes a minute by the watch's clock. `look` waits for the next."""
    looks = tmp_path / "looks"
    looks.touch()
    real_look = build_watch.BuildWatch.look

    def look(watch):
        with looks.open("a") as file:
            file.write("x")
        return real_look(watch)

    class Clock:
        @staticmethod
        def monotonic():
            return 60 * looks.stat().st_size

    monkeypatch.setattr(build_watch.BuildWatch, "look", look)
    for module in (build_watch, serial_log):
        monkeypatch.setattr(module, "time", Clock)
    monkeypatch.setattr(packer, "LOOK_SECONDS", 0.03)
    monkeypatch.setattr(tools, "ensure", lambda tool: str(tmp_path / tool))
    monkeypatch.setattr(system_packages, "qemu", lambda: "qemu")

    def build(script, watch=build_watch.BuildWatch):
        (tmp_path / "packer").write_text(
            "#!/bin/bash\ntrap 'touch stopped; exit 1' TERM\nmkdir output\n"
            'look() { seen=$(<looks); while [[ $(<looks) == "$seen" ]]; do sleep 0.005; done; }\n'
            f"echo '==> qemu.linux: Waiting for SSH...'\n{script}\n"
        )
        (tmp_path / "packer").chmod(0o755)
        packer.BuildStage(recipes.LINUX_TEMPLATE, tmp_path, tmp_path / "output", {}, watch).build(
            True
        )

    return build


@pytest.mark.lengthy
@pytest.mark.parametrize(
    "step",
    [
        "echo Started $unit >>serial.log",
        "echo Installing $unit",
        "head -c 64K /dev/urandom >>output/disk.qcow2",
    ],
)
def test_a_slow_guest_is_waited_for_and_the_user_is_told(
    build, step, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr(build_watch, "_GROWTH", 1 << 16)
    (tmp_path / "serial.log").write_text("---[ end Kernel panic of an earlier build ]---")
    build(f"for unit in {{a..z}}; do {step}; look; done")
    assert "Still building after 24 min" in capsys.readouterr().err
    assert json.loads((tmp_path / "linux.pkrvars.json").read_text())["boot_timeout"] == "1000h"


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("A start job is running ($RANDOM s)", "made no progress for 900 s"),
        ("---[ end Kernel panic ]---", "stopped with a kernel panic"),
    ],
)
def test_a_stopped_guest_is_reported_with_its_stage_and_console(build, tmp_path, line, complaint):
    with pytest.raises(CryptbenchError) as error:
        build(f'while :; do echo "{line}" >>serial.log; look; done')
    assert str(error.value).startswith(f"The guest {complaint}, at: Waiting for SSH.")
    assert line[:20] in str(error.value)
    assert (tmp_path / "stopped").exists()


def test_packers_own_failure_is_shown(build):
    with pytest.raises(CryptbenchError, match=r"(?s)packer build failed.*Check failed: fio"):
        build("echo Check failed: fio; exit 1")
