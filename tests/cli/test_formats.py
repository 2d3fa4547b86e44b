"""What CI reads: the formats of the answer, and `compare` over many runs."""

import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import jsonschema
import pytest
from markdown_it import MarkdownIt

from cryptbench.report.answer.model import schema_text
from cryptbench.results.manifest import Design
from cryptbench.support import paths
from tests.factories import results_folder, rounds
from tests.report.runs import AWKWARD
from tests.run.stand_in_lab import StandIn

pytestmark = pytest.mark.usefixtures("without_figures")
SCHEMA = paths.DATA / "docs/answer.schema.json"


@pytest.fixture
def folder(tmp_path):
    def write(name, share=0.8, scheme="luks", **fields):
        trials = rounds("plain", [500, 501, 499])
        trials += rounds(scheme, [share * value for value in (501, 500, 499)])
        return results_folder(tmp_path / name, trials, **fields).path

    return write


@pytest.fixture
def lab(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    StandIn().install(monkeypatch)


def valid(ended):
    answer = json.loads(ended.out)
    jsonschema.validate(answer, json.loads(SCHEMA.read_text()))
    assert answer["exit_status"] == ended.status
    return answer


def test_the_published_schema_is_current():
    assert SCHEMA.read_text() == schema_text(), "Run `make docs`."


@pytest.mark.parametrize(
    ("limit", "status", "outcome", "tags"),
    [(0.3, 0, "passed", []), (0.1, 1, "failed", ["failure"]), (0.2, 2, "undecided", ["error"])],
)
def test_every_format_has_the_budgets_outcome(command, folder, limit, status, outcome, tags):
    path = folder("a", design=Design(budget={"headline": limit}))
    answer = valid(command("report", path, "--format", "json", "--table"))
    assert (answer["exit_status"], answer["checks"][0]["outcome"]) == (status, outcome)
    assert answer["measurements"][1]["ratio"] == pytest.approx(0.8)
    cases = ElementTree.fromstring(command("report", path, "--format", "junit").out).iter(
        "testcase"
    )
    assert [[each.tag for each in case] for case in cases] == [tags, tags]
    markdown = command("report", path, "--format", "markdown").out
    assert f"- {outcome.capitalize()}: luks, seq-write, throughput." in markdown
    assert "- Rounds: 3" in markdown


def test_users_text_stays_text(command, folder):
    label = f"{AWKWARD} \a | [a](b)"
    path = folder("a", scheme=label, description=label, design=Design(budget={"headline": 0.1}))
    page = MarkdownIt().enable("table").render(command("report", path, "--format", "markdown").out)
    assert ("<script" in page, "<a " in page, page.count("</th>")) == (False, False, 3)
    suite = ElementTree.fromstring(command("report", path, "--format", "junit").out)
    assert AWKWARD in suite.findall(".//testcase")[1].get("classname")


@pytest.mark.usefixtures("lab")
def test_a_run_prints_its_json_alone(command, write_experiment, tmp_path):
    ended = command("run", write_experiment("rounds: 2"), "-o", tmp_path / "a", "--format", "json")
    assert {each["scheme"] for each in valid(ended)["measurements"]} == {"plain", "luks"}


@pytest.mark.usefixtures("lab")
def test_a_new_variant_does_not_break_the_gate(command, write_experiment, tmp_path):
    for name, schemes in (("a", "[luks]"), ("b", "[luks: {cipher: [aes, serpent]}]")):
        command("run", write_experiment(f"rounds: 2\nschemes: {schemes}"), "-o", tmp_path / name)
    command("extend", tmp_path / "b")
    ended = command("compare", tmp_path / "a", tmp_path / "b", "--fail-on-regression")
    assert (ended.status, "{" in ended.out, "absent" in ended.out) == (0, False, True), ended.out
    assert "no value for seq-write / throughput / luks cipher=serpent" in " ".join(
        ended.out.split()
    )


def test_many_runs_keep_their_order_and_name_the_first_change(command, folder):
    shares = {"6.9": 0.8, "6.10": 0.8, "6.11": 0.6, "6.12": 0.6}
    runs = [folder(name, share) for name, share in shares.items()]
    answer = valid(command("compare", *runs, "--format", "json", "--fail-on-regression"))
    assert (
        "first changed in 6.11: the throughput of luks on seq-write is 25% worse"
        in answer["summary"]
    )
    assert list(dict.fromkeys(each["run"] for each in answer["measurements"])) == list(shares)
    assert {c["subject"] for c in answer["checks"] if c["outcome"] == "failed"} == {"6.11", "6.12"}
    page = (runs[-1] / "trend.html").read_text()
    assert (answer["exit_status"], page.count("<img"), "href=" in page) == (1, 1, False)


def test_compare_explains_one_folder_and_a_page_that_it_cannot_write(command, folder, tmp_path):
    one = folder("a")
    assert "at least two" in command("compare", one).err
    assert "Name a file with -o" in command("compare", one, one, "-o", tmp_path / "no/page").err


@pytest.mark.tools
@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_the_manuals_github_job_is_valid():
    [job] = re.findall(
        r"```yaml\n(.*?)```", (paths.DATA / "docs/compare.md").read_text(), re.DOTALL
    )
    checked = subprocess.run(["actionlint", "-"], input=job, text=True, capture_output=True)
    assert checked.returncode == 0, checked.stdout
