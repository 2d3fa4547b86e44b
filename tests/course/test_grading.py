"""From roster to gradebook, with answers worked out on the host in place of a VM."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from cryptbench.course import labs, progress
from cryptbench.course.assignment import Assignment
from cryptbench.course.lesson import Answer, Work

MODES = labs.find("modes")
FORMAT_1 = Path(__file__).with_name("format-1")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


@pytest.fixture
def issued(command):
    Path("roster.csv").write_text("id,name\n1,First\n2,=Second()\n3,Third\n")
    assert command("course", "issue", "roster.csv").status == 0


@pytest.fixture
def submit(command, issued):
    def submit(student, answers_of=None, file=None):
        own = progress.assignment(Path(f"assignments/{student}.assignment.json"))
        progress.record(own, MODES, solution(answers_of or student))
        assert command("course", "submit", "-o", file or f"in/{student}.json").status == 0
        return Path(file or f"in/{student}.json")

    return submit


def solution(student):
    values = MODES.values(Assignment.read(Path(f"assignments/{student}.assignment.json")).seed)
    return Work(answers={check.name: str(values[check.name]) for check in MODES.checks})


def gradebook(command):
    done = command("course", "grade", "in")
    assert done.status == 0, done.err
    with Path("gradebook.csv").open(encoding="utf-8-sig") as file:
        return {row["id"]: row for row in csv.DictReader(file)}, done.err


def test_each_student_has_a_row_and_names_stay_text(command, submit):
    submit(1)
    rows, _ = gradebook(command)
    assert [row["total"] for row in rows.values()] == ["4", "", ""]
    assert (rows["2"]["name"], rows["2"]["remarks"]) == ("'=Second()", "no hand-in")


def test_copied_answers_earn_nothing_and_name_their_owner(command, submit):
    submit(2, answers_of=1)
    rows, _ = gradebook(command)
    assert int(rows["2"]["total"]) < 4
    assert rows["2"]["remarks"] == "modes has answers of First"


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"student": {"id": "3", "name": "Third"}}, "renamed copy of First's"),
        ({"labs": {"tpm": {"states": ["enrolled"]}}}, "was edited"),
        ({"signature": "é"}, "was edited"),
        ({"course": "another"}, "without an assignment of this course"),
        ({"format": 2}, "Upgrade cryptbench"),
        ({"labs": 7}, "is damaged"),
        (b"\xff\xfe\x00", "is damaged"),
        (b"[" * 100_000, "is damaged"),
        (b"", "is damaged"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_hand_in_is_named_and_stops_nothing(command, submit, change, named):
    good = json.loads(submit(1).read_text())
    bad = change if isinstance(change, bytes) else json.dumps(good | change).encode()
    Path("in/bad.json").write_bytes(bad)
    rows, said = gradebook(command)
    assert "in/bad.json" in said
    assert named in said
    assert [row["total"] for row in rows.values()] == ["4", "", ""]


def test_a_hand_in_survives_a_mail_program(command, submit):
    file = submit(1)
    file.write_text(file.read_text().replace("\n", "\r\n"), encoding="utf-8-sig")
    shutil.copy(file, "in/second upload.txt")
    rows, _ = gradebook(command)
    assert rows["1"]["total"] == "4"
    assert "are the same" in rows["1"]["remarks"]


def test_a_worse_attempt_loses_no_marks(issued):
    own = progress.assignment(Path("assignments/1.assignment.json"))
    progress.record(own, MODES, solution(1))
    progress.record(own, MODES, Work(notes="later"))
    assert progress.recorded(own, MODES) == solution(1).model_copy(update={"notes": "later"})


def test_neither_submit_nor_grade_overwrites_other_work(command, submit):
    submit(1)
    Path("gradebook.csv").write_text("my marks")
    assert command("course", "grade", "in").status == 2
    assert command("course", "submit", "-o", "gradebook.csv").status == 2
    assert Path("gradebook.csv").read_text() == "my marks"


def test_the_secret_is_private_and_in_no_assignment(issued):
    file = Path("course-secret.json")
    assert file.stat().st_mode & 0o077 == 0
    secret = json.loads(file.read_text())["secret"]
    assert not any(secret in each.read_text() for each in Path("assignments").iterdir())


def test_a_latecomer_changes_nobodys_assignment(command, issued):
    before = Path("assignments/1.assignment.json").read_text()
    Path("late.csv").write_text("Autumn term\n\nName;EMAIL\n../Größe;\nFourth;4@example.org\n")
    assert command("course", "issue", "late.csv").status == 0
    assert Path("assignments/1.assignment.json").read_text() == before
    stems = {file.name.removesuffix(".assignment.json") for file in Path("assignments").iterdir()}
    assert stems == {"1", "2", "3", "größe", "4@example.org"}


def test_a_lost_secret_does_not_replace_the_assignments(command, issued):
    Path("course-secret.json").unlink()
    assert "belongs to another course" in command("course", "issue", "roster.csv").err


@pytest.mark.parametrize(
    ("roster", "message"),
    [("name\nSame\nsame\n", ":3: 'same' is listed twice"), ("id,name\n7,\n", ":2: this student")],
)
def test_an_ambiguous_roster_is_refused(command, roster, message):
    Path("roster.csv").write_text(roster)
    done = command("course", "issue", "roster.csv")
    assert (done.status, message in done.err) == (2, True)


def test_hand_ins_of_format_1_keep_their_marks(command):
    shutil.copytree(FORMAT_1, ".", dirs_exist_ok=True)
    rows, _ = gradebook(command)
    assert [rows["1"][name] for name in rows["1"] if "(of " in name] == [*"745756", ""]


@pytest.mark.parametrize("lesson", labs.LESSONS, ids=lambda lesson: lesson.name)
def test_a_handout_asks_for_every_answer_and_states_its_time(lesson):
    text = lesson.handout.read_text()
    assert all(f"answer {c.name} " in text for c in lesson.checks if isinstance(c, Answer))
    assert f"{lesson.minutes} minutes" in text
    assert ("has not been run" in text) != lesson.has_been_run


def test_list(command):
    listed = json.loads(command("course", "list", "--json").out)
    assert [lab["verified"] for lab in listed] == ["played in a VM"] * 6 + ["not run"]
    assert "Did you mean 'tpm'" in command("course", "start", "tmp").err
