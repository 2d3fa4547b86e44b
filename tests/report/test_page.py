import csv
import html
import re
from xml.etree import ElementTree

import pytest

from cryptbench.results.records import StoredMetric
from tests.report.runs import AWKWARD, awkward_run, everything, matrix, proof, trial, write

pytestmark = pytest.mark.lengthy
PAIR = {"plain": 1, "luks": 2}


def section_names(page):
    return re.findall(r'<section id="(.+?)">', page)


def table(folder, name):
    with (folder / "tables" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("results")
    (path / "experiment.yaml").touch()
    write(path, everything(), host={"cores": 2, "novel_fact": {"inner": [1, None]}})
    return path


@pytest.fixture
def page(folder):
    return (folder / "report.html").read_text(encoding="utf-8")


def test_the_answer_comes_first_and_the_command_last(page):
    assert section_names(page) == [
        *("answer", "overview", "speed", "cpu", "latency", "curves", "grids", "traces"),
        *("memory", "samples", "results", "evidence", "environment", "repeat"),
    ]
    assert "cryptbench run experiment.yaml" in page


def test_the_page_loads_nothing_and_links_every_file(folder, page):
    assert "<script" not in page
    assert all(source.startswith("data:") for source in re.findall(r'src="(.*?)"', page))
    links = {link for link in re.findall(r'href="(.*?)"', page) if not link.startswith("#")}
    assert links == {path.relative_to(folder).as_posix() for path in folder.glob("*/[!.]*")}


def test_each_figure_is_an_svg_with_its_clock_and_a_pdf(folder):
    drawings = list((folder / "figures").glob("*.svg"))
    assert drawings
    for drawing in drawings:
        assert "clock: kvm" in ElementTree.parse(drawing).getroot().itertext()
        assert drawing.with_suffix(".pdf").read_bytes().startswith(b"%PDF")


def test_each_trial_that_was_left_out_has_its_reason(folder, page):
    assert {(r["Scheme"], r["Status"], r["Reason"]) for r in table(folder, "left-out")} == {
        ("ecryptfs", "skipped", "The kernel has no ecryptfs module."),
        ("gocryptfs", "invalid", "cached"),
        ("luks cipher=aes", "failed", "fio exited with status 1."),
    }
    assert "leaves out the 4 warm-up trials" in page


def test_the_evidence_holds_proofs_and_device_bytes(folder):
    proofs = {line["Scheme"]: line for line in table(folder, "proofs")}
    assert (proofs["plain"]["Result"], proofs["plain"]["Marker"]) == ("control", "found")
    assert "key_bits=256" in proofs["gocryptfs"]["Settings read back"]
    shares = {(line["Status"], line["Share"]) for line in table(folder, "device-bytes")}
    assert shares == {("", "100%"), ("invalid", "3%")}


def test_results_in_memory_stay_apart(folder, page):
    assert {line["Workload"] for line in table(folder, "memory-results")} == {"cipher-speed"}
    assert "cipher-speed" not in {line["Workload"] for line in table(folder, "results")}
    assert "cipher-speed" not in page.partition('<section id="memory">')[0]


def test_unknown_facts_about_the_host_are_shown(folder):
    assert {"Property": "novel fact: inner", "Value": "1, unknown"} in table(folder, "host")


def test_the_counted_clock_leads_with_cpu_cost(tmp_path):
    page = write(tmp_path, matrix(PAIR, noise=0, clock="counted"))
    assert section_names(page)[:4] == ["answer", "overview", "cpu", "speed"]
    assert table(tmp_path, "overview")[1] == {
        "Scheme": "luks",
        "seq-read (CPU per GiB)": "2.00× (2.00–2.00, 4.00 s/GiB, more instructions)",
    }
    assert "cryptbench run" not in page  # there is no experiment file


def test_users_text_stays_text(tmp_path):
    page = write(tmp_path, awkward_run(), name=AWKWARD, description=AWKWARD, notes=[AWKWARD])
    assert "<script" not in page
    assert AWKWARD in html.unescape(page)
    drawing = ElementTree.parse(tmp_path / "figures" / "speed-ratios.svg").getroot()
    assert r"$\bad{$ 暗号" in drawing.itertext()


@pytest.mark.parametrize(
    "trials",
    [
        [],
        [trial(status="failed", reason="no disk")],
        [proof("luks", found=True, status="failed", reason="the marker was found")],
    ],
    ids=["empty", "all failed", "only a failed proof"],
)
def test_a_run_without_results_explains_itself(tmp_path, trials):
    page = write(tmp_path, trials)
    assert "No trial gave a usable result" in page
    assert all(each.reason in page for each in trials)


def test_one_sample_gives_ratios_and_no_verdict(tmp_path):
    assert "too few samples for an interval" in write(tmp_path, matrix(PAIR, rounds=1))
    assert {line["Verdict"] for line in table(tmp_path, "results")} == {"baseline", "inconclusive"}
    write(tmp_path, [])
    assert not list((tmp_path / "figures").glob("*.svg"))


def test_zero_withheld_and_extreme_values_are_reported(tmp_path):
    amounts = {"plain": 1, "zero": 0, "withheld": None, "negative": -1, "huge": 1e200}
    trials = [
        trial(
            scheme,
            metrics=[StoredMetric(name="score", unit="", amount=amount, higher_is_better=True)],
        )
        for scheme, amount in amounts.items()
    ]
    write(tmp_path, trials)
    results = {line["Scheme"]: line for line in table(tmp_path, "results")}
    assert (results["withheld"]["Value"], results["withheld"]["Verdict"]) == ("", "too-fast")
    assert results["zero"]["Value"] == "0"


def test_a_long_list_of_samples_is_left_to_the_measurements(tmp_path, monkeypatch):
    monkeypatch.setattr("cryptbench.report.html.sections.MOST_TABLE_LINES", 3)
    assert "measurements.csv has every sample" in write(tmp_path, matrix(PAIR, rounds=2))
    assert not list(tmp_path.rglob("samples.csv"))
    assert list(tmp_path.rglob("samples.svg"))


def test_the_advice_on_the_page_holds_no_path_of_this_machine(tmp_path, without_figures):
    (tmp_path / "experiment.yaml").touch()
    page = write(tmp_path, matrix({"plain": 1, "luks": 1.1}, noise=0.12, clock="counted"))
    assert f"<code>cryptbench extend {tmp_path.name} --rounds" in page
    assert f"<code>cryptbench run {tmp_path.name}/experiment.yaml --target here" in page
    assert str(tmp_path.parent) not in page
