"""Zips, deadlines, marks for notes, and what goes back to the platform and the instructor."""

import csv
import io
import json
import time
import zipfile
from html.parser import HTMLParser
from pathlib import Path

import pytest

from cryptbench.course import collection, files, grading, labs
from cryptbench.course.lesson import Work
from tests.course.classwork import gradebook, solution

KEYS = labs.find("keys")
PERCENT = "percent (Encryption labs 2 4)"


@pytest.fixture(autouse=True)
def two_hours_east(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EET-2")
        time.tzset()
        yield
    time.tzset()


def pack(entries, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile("all.zip", "w", method) as archive:
        for name, content in entries.items():
            archive.writestr(name, content.read_bytes() if isinstance(content, Path) else content)
    return "all.zip"


def rows_of(name):
    with Path(name).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def enter_marks(marks, delimiter=",", encoding="utf-8-sig"):
    """As a spreadsheet saves the gradebook."""
    with Path("gradebook.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row | marks.get(row["id"], {}) for row in csv.DictReader(file)]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([rows[0], *(row.values() for row in rows)])
    Path("gradebook.csv").write_bytes(text.getvalue().encode(encoding))


def everything():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    "name",
    [
        "First_71_assignsubmission_file/1.hand-in.json",
        "First_71_assignsubmission_file_1.hand-in.json",
        "first_4410_90021_1.hand-in-2.json",
        "../../outside.json",
    ],
)
def test_a_platforms_zip_is_graded_without_unpacking(command, submit, name):
    others = {"__MACOSX/._x": b"\0", "third_12_text.html": b"<p>", "\x1b[2J": b"", "folder/": b""}
    rows, said = gradebook(command, pack({name: submit(1), **others}))
    assert (rows["1"]["total"], rows["1"]["file"]) == ("4", f"all.zip/{name}")
    assert (said.count("Not graded"), "\x1b" in said) == (2, False)
    assert not Path(name).exists()


@pytest.mark.parametrize("damage", ["cut", "flipped", "bzip2", "text", "many", "large", "missing"])
def test_a_bad_zip_writes_nothing(command, submit, monkeypatch, damage):
    method = zipfile.ZIP_BZIP2 if damage == "bzip2" else zipfile.ZIP_STORED
    file = Path(pack({"1.json": submit(1), "2.json": submit(2)}, method))
    content = file.read_bytes()
    spoilt = {"cut": content[:-40], "flipped": content.replace(b"Second", b"Secund"), "text": b"x"}
    file.write_bytes(spoilt.get(damage, content))
    limits = {"many": ("MOST_FILES", 1), "large": ("MOST_BYTES", 100)}
    if damage in limits:
        monkeypatch.setattr(collection, *limits[damage])
    if damage == "missing":
        file.unlink()
    before = everything()
    done = command("course", "grade", file)
    assert (done.status, "all.zip" in done.err, everything()) == (2, True, before)


def test_one_students_oversized_or_unspellable_file_stops_nothing(command, submit):
    odd = json.loads(submit(2).read_text()) | {"student": {"id": "2", "name": "\ud800"}}
    entries = {"video": bytes(files.LARGEST + 1), "odd": json.dumps(odd), "good": submit(1)}
    rows, said = gradebook(command, pack(entries))
    assert (rows["1"]["total"], said.count("Not graded")) == ("4", 2)


def test_a_hand_in_that_the_platform_has_replaced_still_counts(command, submit, monkeypatch):
    gradebook(command, pack({"a": submit(1)}))
    monkeypatch.setenv("XDG_DATA_HOME", str(Path("other").resolve()))
    rows, _ = gradebook(command, pack({"a": submit(1, lesson=KEYS, file="second.json")}))
    assert rows["1"]["total"] == "11"


def test_the_platforms_get_a_percentage_over_the_chosen_labs(command, submit):
    Path("roster.csv").write_text("id,name,email\n1,First,First@example.org\n")
    command("course", "issue", "roster.csv")
    submit(1)
    submit(1, lesson=labs.find("tpm"))
    row = gradebook(command, "in", "--labs", "keys, 2")[0]["1"]
    assert (row["total"], row[PERCENT], row["email"]) == ("9", "36.36", "First@example.org")
    assert rows_of("gradebook.moodle.csv") == [
        ["Email address", "ID number", "Full name", "Encryption labs 2 4"],
        ["First@example.org", "1", "First", "36.36"],
    ]
    assert rows_of("gradebook.canvas.csv") == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Encryption labs 2 4"],
        ["Points Possible", "", "", "", "", "100"],
        ["First", "", "1", "First@example.org", "", "36.36"],
    ]


@pytest.fixture
def marking(command, submit):
    command("course", "set", "modes", "--written", "4")
    submit(1, solution(1, notes='1. "a"; b,\n2. Größe'))
    submit(2, solution(2, notes="1. c"))
    submit(3)
    return gradebook(command, "in", "--labs", "2,4")[0]


def test_notes_that_await_marks_hold_back_the_percentage(marking):
    assert [row[PERCENT] for row in marking.values()] == ["", "", "26.67"]
    assert [row[1] for row in rows_of("gradebook.moodle.csv")[1:]] == ["3"]


@pytest.mark.parametrize("saved", [(",", "utf-8-sig"), (";", "cp1252"), ("\t", "utf-16")])
def test_marks_for_notes_survive_grading_again(command, marking, saved):
    column = "modes written (of 4)"
    enter_marks({"1": {column: "3,5", "id": "1.0E+00"}, "2": {column: "0"}}, *saved)
    assert command("course", "grade").status == 2
    gradebook(command, "--force", "--labs", "1")
    rows, _ = gradebook(command, "in", "--labs", "2,4")
    found = [(row[column], row[PERCENT]) for row in rows.values()]
    assert found == [("3.5", "50"), ("0", "26.67"), ("", "26.67")]


@pytest.mark.parametrize(
    ("mark", "name", "message"),
    [
        ("5", "First", "no mark from 0 to 4"),
        ("good", "First", "no mark from 0 to 4"),
        ("1", "Of another class", "no student is"),
    ],
)
def test_a_mark_that_cannot_be_taken_over_stops_grading(command, marking, mark, name, message):
    enter_marks({"1": {"modes written (of 4)": mark, "name": name}})
    before = everything()
    done = command("course", "grade", "--force")
    assert (done.status, message in done.err, everything()) == (2, True, before)


@pytest.fixture
def due(command, issued):
    said = command("course", "set", "modes", "--due", "2020-01-15 17:00").out
    assert "due 2020-01-15 17:00 EET" in said


@pytest.mark.parametrize(
    ("collected", "total"),
    [
        ("2020-01-15 17:00", "4"),
        ("2020-01-15T15:00:30Z", "4"),
        ("2020-01-15 17:01", "0"),
        ("2020-01-15", "0"),
        ("now", "0"),
    ],
)
def test_the_time_of_collection_decides(command, submit, due, collected, total):
    submit(1)  # by the student's own clock, it is years late
    assert gradebook(command, "in", "--collected", collected)[0]["1"]["total"] == total


def test_nobody_is_late_because_the_instructor_graded_late(command, submit, due):
    submit(1)
    before = everything()
    done = command("course", "grade", "in")
    assert (done.status, "--collected" in done.err, everything()) == (2, True, before)


def test_a_later_hand_in_leaves_what_came_in_time(command, submit, due):
    submit(1, Work(answers={"code": solution(1).answers["code"]}, notes="early"))
    gradebook(command, "in", "--collected", "2020-01-14")
    submit(1, lesson=KEYS)
    assert gradebook(command)[0]["1"]["total"] == "8"
    submit(1, solution(1, notes="early\nadded"))
    row = gradebook(command, "in", "--collected", "now")[0]["1"]
    assert (row["total"], row["remarks"]) == ("8", "late in modes: record, field, restored, notes")
    assert row["modes notes"] == f"early\n\n{grading.LATE}\nadded"
    command("course", "set", "modes", "--student", "1", "--due", "2999-01-01")
    assert gradebook(command)[0]["1"]["total"] == "11"
    command("course", "set", "modes", "--student", "1", "--due", "none")
    assert gradebook(command)[0]["1"]["total"] == "8"


def test_moodles_times_of_receipt_decide(command, submit, due):
    Path("sheet.csv").write_text(
        '\ufeffIdentifier,"Full name","Last modified (submission)","Last modified (grade)"\n'
        '"Participant 71",First,"Wednesday, 15 January 2020, 5:00 PM",-\n'
        '"Participant 72",Second,"Wednesday, 15 January 2020, 17:01",-\n'
        '"Participant 73",Third,-,-\n'
    )
    entries = {
        "First_71_assignsubmission_file/1.json": submit(1),
        "Second_72_assignsubmission_file/_71_assignsubmission_.json": submit(2),
    }
    rows, _ = gradebook(command, pack(entries), "--worksheet", "sheet.csv")
    assert [row["total"] for row in rows.values()] == ["4", "0", ""]


def test_what_canvas_marks_as_late_was_not_there_in_time(command, submit, due):
    entries = {"first_11_901_LATE_1_2_.json": submit(1), "second_LATE_12_902_2.json": submit(2)}
    rows, _ = gradebook(command, pack(entries), "--collected", "2020-01-15 17:00")
    assert [row["total"] for row in rows.values()] == ["4", "0", ""]


@pytest.mark.parametrize(
    "words",
    [
        *("set modes --due 01/02/2027", "set modes --due 2027-02-30", "set modes --student 1"),
        *("set modes --student 9 --due now", "grade --labs 1,9", "grade --collected friday"),
    ],
)
def test_bad_terms_are_refused(command, issued, words):
    before = everything()
    assert (command("course", *words.split()).status, everything()) == (2, before)


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.words = set(), []
        self.feed(Path(file).read_text())
        self.text = " ".join(self.words)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.words += data.split()


def test_the_page_of_the_class_shows_misses_and_answers_as_text(command, submit):
    right = solution(2).answers
    answers = {"code": "<img src=x>", "record": right["record"], "field": right["field"]}
    submit(1, Work(answers=solution(1).answers | {"code": ""}))
    submit(2, Work(answers=answers, notes="</pre><script>alert(1)</script>"))
    gradebook(command)
    page = Page("gradebook.class.html")
    assert "2 of 3 students have handed in. The check missed most is code in modes" in page.text
    assert "modes code 2 of 2 1 1 0" in page.text
    assert "modes restored 1 of 2 0 1 0" in page.text
    assert f"code wrong <img src=x> {right['code']}" in page.text
    assert "</pre><script>alert(1)</script>" in page.text
    assert page.tags.isdisjoint({"img", "script"})
