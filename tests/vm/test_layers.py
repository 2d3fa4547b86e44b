"""One contract for every layer, each in the least stack that can hold it."""

from pathlib import Path

import pytest

from cryptbench_guest.session.registry import Registry

pytestmark = pytest.mark.vm
HERE = Path(__file__).parent
LAYERS = Registry().layers
RAID = [
    f"{{layers: ext4 on raid, raid: {{level: {level}}}, volume_size: 320MiB}}"
    for level in (0, 5, 6, 10)
]


def least_stack(name):
    kind = LAYERS[name]
    options = kind.defaults() | kind.shorthand
    top = [] if kind.has_directory(options) else ["ext2"]
    layers = " on ".join([*top, name, *(["ext4"] if kind.takes == "directory" else [])])
    return f"{{layers: {layers}, volume_size: {320 if name == 'xfs' else 160}MiB}}"


def keeps_the_contract(lab, stacks, image="debian-13"):
    run = lab.run(
        f"plugins: ['{HERE}/layer_contract.py']\nmachine: {{image: {image}}}\n"
        f"schemes: [dm-crypt, {', '.join(f'stack: {each}' for each in stacks)}]\n"
        "baseline: dm-crypt\n"  # so that no stack brings a baseline of its own
        "workloads: [contract]\nrounds: 1\nexposure: false",
        status=None,
    )
    assert [(t.scheme, t.reason) for t in run.trials if t.status != "ok"] == [], run.output
    assert len(run.select(kind="measure")) == 1 + len(stacks)
    return run


@pytest.mark.full
def test_a_stack_of_every_kind_of_layer(lab):
    layers = "gocryptfs on ext4 on file on ext2 on lvm on luks on integrity on raid"
    run = keeps_the_contract(lab, [f"{{layers: {layers}, volume_size: 320MiB}}"])
    [proof] = run.select(kind="proof", scheme=f"{layers} volume_size=320MiB")
    assert proof.proof.layers == ("gocryptfs", "luks")
    assert (proof.settings["layers"], proof.settings["raid.level"]) == (layers, 1)


@pytest.mark.full
def test_each_member_of_an_array_can_have_its_own_luks(lab):
    run = keeps_the_contract(lab, ["{layers: ext4 on raid5 on luks, volume_size: 240MiB}"])
    [proof] = [trial for trial in run.select(kind="proof") if "raid5" in trial.scheme]
    assert proof.proof.layers == ("luks",)
    assert (proof.settings["raid5.members"], proof.settings["luks.key_bits"]) == (3, 256)


def test_a_layer_that_does_not_encrypt_cannot_hide_behind_another(lab):
    run = lab.run(
        f"plugins: ['{HERE}/planted.py']\nworkloads: [honest-read]\nrounds: 1\n"
        "schemes: [stack: {layers: ext4 on hollow on luks, hollow: {cipher: 'null'}}]\n"
        "baseline: ext4 on hollow on luks",
        status=1,
    )
    [proof] = run.select(kind="proof")
    assert proof.reason.startswith("directly below hollow: not encrypted")


@pytest.mark.full
def test_each_layer(lab):
    keeps_the_contract(lab, [*(least_stack(name) for name in LAYERS if name != "zfs"), *RAID])


@pytest.mark.full
def test_zfs(lab):
    encrypted = "{layers: ext4 on file on zfs, zfs: {cipher: aes-256-gcm}, volume_size: 320MiB}"
    keeps_the_contract(lab, [least_stack("zfs"), encrypted], "debian-13-extra")
