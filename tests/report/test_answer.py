from dataclasses import replace

import pytest

from cryptbench.report.answer import answer
from cryptbench.report.cautions import assurance, cautions
from cryptbench.report.claims import tally
from cryptbench.report.costs import best, costs
from cryptbench.report.overview import overview_tables
from cryptbench.results.claims import Claim, Pair
from cryptbench.results.manifest import Design
from cryptbench.results.records import Cell
from tests.factories import cpu_cost, machine, rounds
from tests.report.runs import COSTS, matrix, proof, run_of, traffic, trial

PAIR = {"plain": 1, "luks": 2}


def sentences(trials, wording=0, **fields):
    found = costs(run_of(trials, **fields))
    return [f"{cost.subject}: {cost.wordings[wording]}" for cost in found]


def winners(trials, **fields):
    return best(run_of(trials, **fields))


@pytest.mark.parametrize(
    ("values", "text"),
    [
        ([86, 87, 88], "13% slower (10 to 15%)"),
        ([119, 120, 121], "20% faster (18 to 23%)"),
        ([290, 300, 310], "3.0 times as fast (2.8 to 3.3)"),
        ([0.2, 0.2, 0.2], "0.00200 times as fast (0.00200 to 0.00200)"),
        ([49.99, 50, 50.01], "50.0% slower (50.0 to 50.0%)"),
        ([98, 99, 100], "equivalent at 1% slower (-2 to 3%)"),
        ([80, 90, 100], "inconclusive at 10% slower (-18 to 32%)"),
        ([1, 90, 9000], "inconclusive (too noisy for a figure)"),
        ([25], "inconclusive at 75% slower (no interval)"),
    ],
)
def test_a_speed_is_a_per_cent_with_its_interval(values, text):
    assert sentences(rounds("plain", [100] * 3) + rounds("luks", values)) == [f"luks: {text}"]


@pytest.mark.parametrize(
    ("clock", "values", "text"),
    [
        ("kvm", [137, 138, 139], "38% more CPU (36 to 41%)"),
        ("kvm", [69, 70, 71], "30% less CPU (27 to 32%)"),
        ("kvm", [275, 280, 285], "2.8 times the CPU (2.7 to 2.9)"),
        ("counted", [275, 280, 285], "2.8 times the instructions (2.7 to 2.9)"),
        ("counted", [69, 70, 71], "30% fewer instructions (27 to 32%)"),
    ],
)
def test_cpu_cost_is_never_slower_and_a_count_is_never_cpu(clock, values, text):
    trials = rounds("plain", [100] * 3, cpu_cost, clock=clock)
    assert sentences(trials + rounds("luks", values, cpu_cost, clock=clock)) == [f"luks: {text}"]


def test_the_worst_workload_comes_first_and_the_best_last():
    trials = [
        each
        for workload, cost in (("a", 3), ("b", 2), ("c", 4))
        for each in matrix({"plain": 1, "luks": cost}, [workload], noise=0, clock="counted")
    ]
    assert sentences(trials, -1)[0].splitlines() == [
        "luks: up to 4.00 times the instructions (4.00 to 4.00) on c",
        "at best 2.00 times the instructions (2.00 to 2.00) on b",
    ]


def test_p99_and_cores_stand_beside_the_speed():
    assert sentences(matrix(PAIR, noise=0, latency=True), -1)[0].splitlines() == [
        "luks: 50.0% slower (50.0 to 50.0%), 100 MB/s against 200 MB/s",
        "2.00 times the p99 latency (2.00 to 2.00), 1.80 ms against 900 µs",
        "2.00 times the CPU (2.00 to 2.00), 0.37 cores against 0.19 for each 100 MB/s",
    ]


def test_a_scheme_without_a_figure_is_named():
    leak = proof("leaky", found=True, status="failed")
    trials = [*matrix({"plain": 1}), trial("absent", status="skipped"), leak]
    assert sorted(sentences(trials)) == [
        "absent: no result (skipped)",
        "leaky: no result (failed)",
    ]


def test_several_hosts_give_one_answer():
    trials = [
        each.model_copy(update={"host": "ab"[each.round % 2]}) for each in matrix(PAIR, noise=0)
    ]
    assert sentences(trials, -1)[0].startswith("luks: 50.0% slower (50.0 to 50.0%)\n")


def test_the_conditions_name_the_stack_the_loop_device_and_an_extension():
    stack = {"luks.cipher": "serpent-xts-plain64", "filesystem": "xfs", "raid.disks": 1}
    note = "The run was extended from 2 to 4 rounds."
    machines = {"debian-13": machine({"disk.directory": "/srv"})}
    said = answer(run_of(matrix(PAIR, settings=stack), machines=machines, notes=["Other.", note]))
    assert said.outline == ["seq-read", "serpent-xts-plain64", "xfs", "loop device", "4 rounds"]
    assert said.conditions["Disk"] == "a file behind a direct-I/O loop device"
    assert said.conditions["Rounds"] == f"4. {note}"
    assert "not the speed of an array" in said.limits[0]
    assert "array" not in str(answer(run_of(matrix(PAIR, settings={"raid.disks": 2}))).limits)


def test_more_flushes_are_pointed_out():
    def writes(scheme, flushes):
        moved = replace(traffic(0), written_bytes=2**20, device_flushes=flushes, cache="warm")
        return rounds(scheme, [5, 6], traffic=moved)

    said = cautions(run_of(writes("plain", 100) + writes("luks", 150) + writes("zfs", 110)))
    assert said[-1].startswith("luks sent 50% more flushes a byte than plain")


@pytest.mark.parametrize(
    ("machines", "named"),
    [
        (["linux sysctl.vm.dirty_ratio=5", "my laptop"], ["linux", "my laptop"]),
        (["vm vcpus=1", "vm vcpus=2"], ["vm vcpus=1", "vm vcpus=2"]),
        (["vm", "vm vcpus=2"], ["vm", "vm vcpus=2"]),
    ],
)
def test_a_machine_keeps_its_options_only_to_tell_it_apart(machines, named):
    run = run_of([trial(machine=machine) for machine in machines])
    assert [run.setting(each) for each in run.trials] == [f"seq-read / {name}" for name in named]


def test_what_was_measured_comes_before_what_was_skipped():
    trials = [trial(scheme, machine="a", status="skipped") for scheme in ("plain", "efs")]
    run = run_of(trials + matrix({"plain": 1, "luks": 2}, machine="b"))
    assert [finding.subject for finding in costs(run)] == ["luks", "efs"]
    tables = overview_tables(run, [row for row in run.rows if row.leading], "overview", "All")
    assert [table.title.split(", ")[1] for table in tables] == ["b", "a"]


def test_the_claims_are_counted_by_outcome():
    pairs = (Pair(("debian-13", "gocryptfs", "seq-read"), ("debian-13", "plain", "seq-read")),)
    claims = [Claim("Slow.", high=high, pairs=pairs) for high in (0.1, 0.5, 0.9)]
    claims.append(Claim("Old.", not_tested="it is gone"))
    assert tally(run_of(matrix(), claims=claims)) == (
        "Of 4 claims, 2 hold, 1 does not hold and 1 was not tested."
    )
    assert tally(run_of(matrix())) == ""


def test_another_machine_can_be_the_baseline():
    fast, slow = "debian-13 aes_ni=true", "debian-13 aes_ni=false"
    baseline = Cell(fast, "luks", "seq-read")
    trials = matrix({"luks": 1}, noise=0, machine=fast, baseline=None)
    trials += matrix({"luks": 4}, noise=0, machine=slow, baseline=baseline)
    assert sentences(trials, compared="machine.aes_ni") == [f"{slow}: 75.0% slower (75.0 to 75.0%)"]
    assert winners(trials, compared="machine.aes_ni") == [
        f"{fast} has the highest speed on seq-read."
    ]


def test_each_option_level_is_set_against_its_own_baseline():
    trials = []
    for cipher, cost in (("aes", 0.5), ("serpent", 2)):
        small, large = (f"luks cipher={cipher} sector_size={size}" for size in (512, 4096))
        trials += matrix({small: 1}, noise=0, baseline=None)
        trials += matrix({large: cost}, noise=0, baseline=Cell("debian-13", small, "seq-read"))
    aes, serpent = winners(trials, compared="scheme.sector_size")
    assert aes.startswith("luks cipher=aes sector_size=4096 has the highest speed")
    assert serpent.startswith("luks cipher=serpent sector_size=512 has the highest speed")
    assert serpent.endswith("(against luks cipher=serpent sector_size=512).")


def test_schemes_that_the_run_cannot_separate_are_tied():
    trials = matrix({"plain": 1, "a": 2, "b": 2.02, "c": 4}, noise=0.03)
    assert winners(trials) == ["a and b are tied for the highest speed on seq-read."]


def test_a_null_cipher_and_a_scheme_that_leaks_cannot_win():
    trials = [proof("null", control=True), proof("leaky", found=True, status="failed")]
    trials += matrix({"plain": 1, "null": 1.1, "leaky": 1.2, "a": 2, "b": 4})
    assert winners(trials) == ["a has the highest speed on seq-read."]
    assert "The proof of encryption failed for leaky." in cautions(run_of(trials))


def test_nothing_is_ranked_under_the_emulated_clock_or_from_one_sample():
    assert winners(matrix())
    assert not winners(matrix(clock="emulated"))
    assert not winners(matrix(rounds=1))


def test_encryption_is_vouched_for_only_when_every_scheme_has_a_proof():
    proofs = [proof(scheme, control=scheme == "plain") for scheme in COSTS]
    proven, unproven = run_of(proofs + matrix()), run_of(proofs[:-1] + matrix())
    assert "Under 3 schemes, the disk showed no plaintext and no repeating" in assurance(proven)
    assert cautions(proven) == []
    assert assurance(unproven) == ""
    assert cautions(unproven) == ["No proof of encryption was recorded for gocryptfs."]


def test_imported_results_are_called_unverified():
    assert "with no proof of encryption" in answer(run_of(matrix(clock="imported"))).limits[-2]


def test_an_unfinished_run_says_so():
    planned = Design(min_rounds=4, max_rounds=4)
    assert "3 of 4 planned rounds" in " ".join(cautions(run_of(matrix()[:-1], design=planned)))
    assert "unfinished" not in " ".join(cautions(run_of(matrix(), design=planned)))
