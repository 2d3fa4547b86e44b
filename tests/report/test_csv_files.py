import csv
import shutil
import subprocess
from pathlib import Path
from statistics import geometric_mean

import pytest

from cryptbench.report.csv_files import SUMMARY_COLUMNS, write_measurements, write_summary
from cryptbench.report.run import Run
from cryptbench.results.folder import ResultsFolder
from tests.report.runs import AWKWARD, matrix, proof, run_of, trial


@pytest.fixture
def real():
    return Run.of(*ResultsFolder(Path(__file__).parents[1] / "results" / "format-1").results())


def read(file):
    with file.open(encoding="utf-8", newline="") as text:
        return list(csv.DictReader(text))


def measurements(run, folder):
    write_measurements(run, folder / "measurements.csv")
    return read(folder / "measurements.csv")


def test_the_summary_gains_the_factors_and_then_what_was_fixed(real, tmp_path):
    write_summary(real.rows, real.manifest, tmp_path / "summary.csv")
    first = read(tmp_path / "summary.csv")[0]
    factors = ("scheme.name", "scheme.sector_size", "workload.name")
    assert tuple(first)[: len(SUMMARY_COLUMNS) + 3] == (*SUMMARY_COLUMNS, *factors)
    assert [first[name] for name in factors] == ["luks", "512", "rand-read"]
    assert (first["volume.filesystem"], first["machine.memory"]) == ("ext4", "1073741824")


def test_the_used_measurements_give_the_summarys_values(real, tmp_path):
    used = [line for line in measurements(real, tmp_path) if line["used"] == "true"]
    for row in real.rows:
        key = (row.scheme, row.workload, row.metric, row.unit)
        own = [x for x in used if (x["scheme"], x["workload"], x["metric"], x["unit"]) == key]
        assert [float(line["value"]) for line in own] == list(row.samples)


def test_what_entered_no_result_is_there_and_marked(tmp_path):
    trials = [trial(round=0, kind="warmup"), trial(AWKWARD, status="failed", reason="a\nb")]
    trials += [proof("leaky", found=True, status="failed"), *matrix({"leaky": 2}, rounds=1)]
    lines = measurements(run_of(trials), tmp_path)
    assert [line["used"] for line in lines] == ["false"] * 5
    assert (lines[2]["scheme"], lines[2]["value"]) == (f"'{AWKWARD}", "")


@pytest.mark.tools
@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_the_manuals_r_example_loads_the_measurements(real, tmp_path):
    folder = tmp_path / "results/latest"
    folder.mkdir(parents=True)
    measurements(real, folder)
    manual = (Path(__file__).parents[2] / "docs/results.md").read_text()
    example = manual.partition("```r\n")[2].partition("```")[0]
    own = 'with(trials, cat(exp(mean(log(value[metric == "iops" & scheme.sector_size == 512])))))'
    (tmp_path / "example.R").write_text(example + own)
    printed = subprocess.check_output(["Rscript", "example.R"], cwd=tmp_path).splitlines()[-1]
    assert float(printed) == pytest.approx(geometric_mean(real.rows[0].samples))
