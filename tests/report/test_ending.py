import shlex
from pathlib import Path

import pytest
from rich.cells import cell_len

from cryptbench.report.answer import answer
from cryptbench.report.ending import ending
from cryptbench.results.folder import ResultsFolder
from cryptbench.results.manifest import Design
from tests.report import runs
from tests.report.runs import COSTS, CROWDED, crowded_run, matrix, proof, run_of, trial

PROOFS = [proof(scheme, control=scheme == "plain") for scheme in COSTS]
NOISY = {"costs": {"plain": 1, "luks": 1.1}, "noise": 0.12}


@pytest.fixture
def lines(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def end(trials, folder="out", **fields):
        results = ResultsFolder.create(Path(folder))
        results.experiment_file.touch()
        run = run_of(trials, **fields)
        return ending(run, answer(run), results)

    return end


def commands(lines):
    joined = "\n".join(lines).replace("\\\n", "").splitlines()
    return [shlex.split(line)[1:] for line in joined if line.startswith("Next:")]


@pytest.mark.parametrize("clock", ["kvm", "counted", "emulated", "imported"])
@pytest.mark.parametrize("fields", [{}, CROWDED], ids=["plain", "crowded"])
@pytest.mark.parametrize(
    "trials", [crowded_run, runs.everything, runs.awkward_run, lambda: runs.large_matrix(2)]
)
def test_it_fits_twelve_lines_of_eighty_columns(lines, trials, fields, clock):
    on_the_clock = [each.model_copy(update={"clock": clock}) for each in trials()]
    shown = lines(on_the_clock, "results/20260102-030405-a-study-with-a-long-name", **fields)
    assert len(shown) <= 12
    assert max(map(cell_len, shown)) <= 80
    assert all(line.isprintable() for line in shown)
    assert shown[1].startswith("Against plain")
    assert any(line.startswith(f"Clock: {clock}.") for line in shown)


def test_a_counted_run_names_every_scheme_and_asks_for_real_time(lines):
    shown = lines(PROOFS + matrix(clock="counted"), clock="counted")
    assert shown[0] == "synthetic: seq-read, 1 vCPU, virtual disk, 4 rounds"
    assert [line.partition(":")[0] for line in shown[2:5]] == sorted(COSTS.keys() - {"plain"})
    assert sum(" times the instructions (" in line for line in shown) == 3
    assert "No verdict on speed, as this clock" in " ".join(shown)
    assert commands(shown) == [["cryptbench", "run", "out/experiment.yaml", "--target", "here"]]


def test_of_many_schemes_the_worst_are_shown(lines):
    shown = lines(runs.large_matrix(3))
    assert "of 24" in shown[1]
    assert shown[2].startswith("luks cipher=c23: ")


def test_an_inconclusive_run_asks_for_more_rounds_in_words_for_a_shell(lines):
    folder = "my results/" + "x" * 50
    shown = lines(matrix(**NOISY), folder)
    ((*command, more),) = commands(shown)
    assert (command, int(more) > 0) == (["cryptbench", "extend", folder, "--rounds"], True)
    assert max(map(len, shown)) <= 80


def test_an_import_cannot_be_extended(lines):
    shown = lines(matrix(**NOISY, clock="imported"))
    assert ("inconclusive" in shown[2], commands(shown)) == (True, [])


def test_an_unfinished_run_asks_to_be_resumed(lines):
    shown = lines(matrix(), design=Design(min_rounds=6))
    assert commands(shown) == [["cryptbench", "resume", "out"]]
    assert " ".join(shown).count("unfinished") == 1


def test_a_failure_is_told_with_its_reason(lines):
    failure = trial("gocryptfs", round=5, status="failed", reason="disk\x1b[2J full")
    assert "gocryptfs on seq-read: disk [2J full." in " ".join(
        " ".join(lines([*PROOFS, *matrix(), failure])).split()
    )
