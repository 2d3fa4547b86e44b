import pytest

from cryptbench.report import answer
from cryptbench.report.cautions import assurance, cautions
from cryptbench.report.claims import tally
from cryptbench.report.overview import overview_tables
from cryptbench.results.claims import Claim, Pair
from cryptbench.results.manifest import Design
from cryptbench.results.records import Cell
from tests.report.runs import COSTS, matrix, proof, run_of, trial


def sentences(part, trials, **fields):
    run = run_of(trials, **fields)
    return [" ".join(finding) for finding in part(run, run.disk_rows)]


def test_each_verdict_has_its_sentence():
    costs = {"plain": 1, "slow": 2, "fast": 0.5, "same": 1}
    trials = [*matrix(costs, noise=0), trial("once", cost=4), trial("absent", status="skipped")]
    assert sorted(sentences(answer.costs, trials)) == [
        "absent has no result on seq-read (skipped).",
        "fast is faster than plain on seq-read: 2.00× as fast.",
        "once is inconclusive against plain on seq-read (0.250× as fast).",
        "same is within 5% of plain on seq-read.",
        "slow is slower than plain on seq-read: 0.500× as fast.",
    ]


def test_the_counted_clock_answers_with_cpu_cost_and_names_the_extremes():
    trials = [
        each
        for workload, cost in (("a", 3), ("b", 2), ("c", 4))
        for each in matrix({"plain": 1, "luks": cost}, [workload], noise=0, clock="counted")
    ]
    assert sentences(answer.costs, trials) == [
        "luks uses more CPU than plain throughout: from 2.00× as much on b to 4.00× on c."
    ]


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
    assert [finding.subject for finding in answer.costs(run, run.disk_rows)] == ["luks", "efs"]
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
    assert sentences(answer.costs, trials, compared="machine.aes_ni") == [
        f"{slow} is slower than {fast} on seq-read: 0.250× as fast."
    ]
    assert sentences(answer.best, trials, compared="machine.aes_ni") == [
        f"{fast} has the highest speed on seq-read."
    ]


def test_each_option_level_is_set_against_its_own_baseline():
    trials = []
    for cipher, cost in (("aes", 0.5), ("serpent", 2)):
        small, large = (f"luks cipher={cipher} sector_size={size}" for size in (512, 4096))
        trials += matrix({small: 1}, noise=0, baseline=None)
        trials += matrix({large: cost}, noise=0, baseline=Cell("debian-13", small, "seq-read"))
    aes, serpent = sentences(answer.best, trials, compared="scheme.sector_size")
    assert aes.startswith("luks cipher=aes sector_size=4096 has the highest speed")
    assert serpent.startswith("luks cipher=serpent sector_size=512 has the highest speed")
    assert serpent.endswith("(against luks cipher=serpent sector_size=512).")


def test_schemes_that_the_run_cannot_separate_are_tied():
    trials = matrix({"plain": 1, "a": 2, "b": 2.02, "c": 4}, noise=0.03)
    assert sentences(answer.best, trials) == ["a and b are tied for the highest speed on seq-read."]


def test_a_null_cipher_and_a_scheme_that_leaks_cannot_win():
    trials = [proof("null", control=True), proof("leaky", found=True, status="failed")]
    trials += matrix({"plain": 1, "null": 1.1, "leaky": 1.2, "a": 2, "b": 4})
    assert sentences(answer.best, trials) == ["a has the highest speed on seq-read."]
    assert "The proof of encryption failed for leaky." in cautions(run_of(trials))


def test_nothing_is_ranked_under_the_emulated_clock_or_from_one_sample():
    assert sentences(answer.best, matrix())
    assert not sentences(answer.best, matrix(clock="emulated"))
    assert not sentences(answer.best, matrix(rounds=1))


def test_encryption_is_vouched_for_only_when_every_scheme_has_a_proof():
    proofs = [proof(scheme, control=scheme == "plain") for scheme in COSTS]
    proven, unproven = run_of(proofs + matrix()), run_of(proofs[:-1] + matrix())
    assert "Under 3 schemes, the disk showed no plaintext and no repeating" in assurance(proven)
    assert cautions(proven) == []
    assert assurance(unproven) == ""
    assert cautions(unproven) == ["No proof of encryption was recorded for gocryptfs."]


def test_imported_results_are_called_unverified():
    assert cautions(run_of(matrix(clock="imported"))) == [
        "These results were imported, and were not verified by the lab."
    ]


def test_an_unfinished_run_says_so():
    planned = Design(min_rounds=4, max_rounds=4)
    assert "3 of 4 planned rounds" in " ".join(cautions(run_of(matrix()[:-1], design=planned)))
    assert "unfinished" not in " ".join(cautions(run_of(matrix(), design=planned)))
