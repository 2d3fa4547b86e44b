import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from rich.cells import cell_len

from cryptbench.report.answer.formats import print_answer
from cryptbench.report.answer.run_answer import answer
from cryptbench.results.folder import ResultsFolder
from cryptbench.results.manifest import Design, Stop
from tests.factories import machine, results_folder, rounds
from tests.report import runs
from tests.report.runs import COSTS, CROWDED, crowded_run, matrix, proof, run_of, trial

PROOFS = [proof(scheme, control=scheme == "plain") for scheme in COSTS]
NOISY = {"costs": {"plain": 1, "luks": 1.1}, "noise": 0.12}


@pytest.fixture
def lines(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def end(trials, folder="out", **fields):
        results = ResultsFolder.create(Path(folder))
        results.experiment_file.touch()
        run = run_of(trials, **fields)
        print_answer(answer(run, results))
        return capsys.readouterr().out.splitlines()

    return end


def commands(lines):
    steps = (shlex.split(line) for line in lines if line.startswith("Next:"))
    return [words[2:] for words in steps]


@pytest.mark.parametrize("clock", ["kvm", "counted"])
@pytest.mark.parametrize("fields", [{}, CROWDED], ids=["plain", "crowded"])
@pytest.mark.parametrize(
    "trials", [crowded_run, runs.everything, runs.awkward_run, lambda: runs.large_matrix(2, 100)]
)
def test_it_fits_eighty_columns_and_cuts_no_caution(lines, trials, fields, clock):
    on_the_clock = [each.model_copy(update={"clock": clock}) for each in trials()]
    shown = lines(on_the_clock, **fields)
    assert max(cell_len(line) for line in shown if not line.startswith("Next:")) <= 80
    assert all(line.isprintable() and not line.endswith(" ") for line in shown)
    letters = "".join("".join(shown).split())
    assert f"clock:{clock}" in letters
    for caution in runs.answer_of(run_of(on_the_clock, **fields)).cautions:
        assert "".join(filter(str.isprintable, "".join(caution.split()))) in letters


def test_the_table_has_the_baselines_value_and_every_scheme(lines):
    shown = lines(matrix({"plain": 1, "luks": 1.25, "gocryptfs": 4}, ["a", "b"], noise=0))
    assert [line.split("  ")[0] for line in shown[3:6]] == ["", "a", "b"]
    assert shown[3].split() == ["no", "encryption", "gocryptfs", "luks"]
    assert shown[4].split() == ["a", "200", "MB/s", "-75%", "±0", "-20%", "±0"]


def test_of_many_schemes_none_is_left_out(lines):
    shown = lines(runs.large_matrix(2))
    assert {f"luks cipher=c{n:02}" for n in range(24)} <= {line.split("  ")[0] for line in shown}


@pytest.mark.parametrize(
    ("machines", "advised"),
    [
        ({"vm": machine({"disk.discard": False})}, True),
        ({"a": machine({"aes_ni": True}), "b": machine({"aes_ni": False})}, False),
        ({"vm": machine({"sysctl.vm.dirty_ratio": "5"})}, False),
        ({"vm": machine({"disk.device": "/dev/sdz"})}, False),
        ({"vm": machine(system="Windows 11")}, False),
    ],
)
def test_a_counted_run_advises_real_time_only_where_that_would_run(lines, machines, advised):
    shown = lines(PROOFS + matrix(clock="counted"), machines=machines)
    assert commands(shown) == [["run", "out/experiment.yaml", "--target", "here"]] * advised


def test_an_inconclusive_run_asks_for_more_rounds_in_words_for_a_shell(lines):
    folder = "my results/" + "x" * 50
    shown = lines(matrix(**NOISY, wall_seconds=1), folder)
    ((*command, more),) = commands(shown)
    assert command == ["extend", folder, "--rounds"]
    assert f"{more} more rounds (about {2 * int(more)} s) should settle it:" in shown


def test_noise_that_no_bearable_number_of_rounds_would_settle_gets_other_advice(lines):
    shown = lines(rounds("plain", [100] * 4) + rounds("luks", [20, 500, 25, 400]))
    assert (commands(shown), "a quieter machine" in " ".join(shown)) == ([], True)


def test_an_import_cannot_be_extended(lines):
    shown = lines(matrix(**NOISY, clock="imported"))
    assert ("not settled" in " ".join(shown), commands(shown)) == (True, [])


def test_an_unfinished_run_asks_to_be_resumed(lines):
    shown = lines(matrix(), design=Design(min_rounds=6))
    assert commands(shown) == [["resume", "out"]]
    assert " ".join(shown).count("unfinished") == 1


@pytest.mark.parametrize("stopped", [None, Stop(rounds=7, cause="the time budget")])
def test_a_run_cut_after_its_least_rounds_is_unfinished_unless_the_rule_ended_it(lines, stopped):
    design = Design(min_rounds=6, max_rounds=12, precision=0.03, budget={"headline": 0.5})
    shown = lines(matrix(**NOISY, rounds=7), design=design, stopped=stopped)
    assert commands(shown) == [["resume", "out"]] * (not stopped)
    assert ("unfinished" in " ".join(shown)) == (not stopped)
    assert ("Within the budget? Yes." in " ".join(shown)) == bool(stopped)


@pytest.mark.lengthy
def test_a_terminal_without_utf_8_gets_stand_ins(tmp_path):
    trials = rounds("plain", [100, 101, 99]) + rounds("chiffré", [50, 51, 49])
    folder = results_folder(tmp_path / "out", trials)
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "cryptbench", "report", folder.path, "--table"]
    shown = subprocess.check_output(command, env=os.environ | ascii_only)
    assert b"chiffr? is 50% slower" in shown
    assert b"-50% +/-" in shown


def test_a_failure_is_told_with_its_reason(lines):
    failure = trial("gocryptfs", round=5, status="failed", reason="disk\x1b[2J full")
    assert "gocryptfs on seq-read: disk [2J full." in " ".join(
        " ".join(lines([*PROOFS, *matrix(), failure])).split()
    )
