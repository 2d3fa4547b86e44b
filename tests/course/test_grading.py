"""From roster to gradebook, with answers worked out on the host in place of a VM."""

import csv
import json
import os
import shutil
from pathlib import Path

import pytest

from tests.course.classwork import assignment, gradebook, solution

FORMAT_1 = Path(__file__).with_name("format-1")


def test_each_student_has_a_row_and_names_stay_text(command, submit):
    submit(1)
    rows, _ = gradebook(command)
    assert [row["total"] for row in rows.values()] == ["4", "", ""]
    assert (rows["2"]["name"], rows["2"]["remarks"]) == ("'=Second()", "no hand-in")


def test_copied_answers_earn_nothing_and_name_their_owner(command, submit):
    submit(2, solution(1))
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
    assert (rows["1"]["total"], rows["1"]["remarks"]) == ("4", "")


def test_no_line_of_notes_becomes_a_formula_where_semicolons_separate(command, submit):
    submit(1, solution(1, notes="first\n=1+1\nsecond;=2+2;\0"))
    gradebook(command)
    with Path("gradebook.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file, delimiter=";") for cell in row]
    assert {"'=1+1", "'=2+2"} < set(cells)
    gradebook(command, "in", "--force")


@pytest.mark.parametrize("target", ["course-secret.json", "roster.csv", "in/1.json", "in"])
def test_force_replaces_nothing_but_a_gradebook(command, submit, target):
    submit(1)
    before = {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}
    for force in ([], ["--force"]):
        done = command("course", "grade", "in", "-o", target, *force)
        assert (done.status, "--force" in done.err) == (2, False)
    assert {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()} == before


def test_a_gradebook_that_was_changed_is_kept(command, submit):
    submit(1)
    gradebook(command)
    changed = Path("gradebook.csv").read_bytes().replace(b"no hand-in", b"was ill")
    Path("gradebook.csv").write_bytes(changed)
    gradebook(command, "in", "--force")
    assert Path("gradebook.kept-1.csv").read_bytes() == changed


def test_neither_submit_nor_grade_overwrites_other_work(command, submit):
    submit(1)
    Path("gradebook.csv").write_text("my marks")
    assert command("course", "grade", "in").status == 2
    assert command("course", "submit", "-o", "gradebook.csv").status == 2
    assert Path("gradebook.csv").read_text() == "my marks"


def test_every_file_and_folder_is_private(command, request):
    umask = os.umask(0o022)
    request.addfinalizer(lambda: os.umask(umask))
    request.getfixturevalue("submit")(1)
    gradebook(command)
    made = [path for path in Path().rglob("*") if path.parts[0] not in ("roster.csv", "data")]
    made += Path("data/cryptbench").rglob("*")
    assert {"course-secret.json", "1.json", "modes.json", "gradebook.csv"} < {p.name for p in made}
    assert [path for path in made if path.stat().st_mode & 0o077] == []


def test_an_assignment_holds_nothing_of_the_class(command):
    Path("roster.csv").write_text("id,name,email\n1,First,1@example.org\n2,Second,2@example.org\n")
    command("course", "issue", "roster.csv")
    secret = json.loads(Path("course-secret.json").read_text())["secret"]
    text = Path("assignments/1.assignment.json").read_text()
    assert [each for each in (secret, assignment(2).seed, "Second", "@") if each in text] == []


def test_a_second_group_gets_only_its_own_assignments(command, issued):
    Path("b.csv").write_text("id,name\n4,Fourth\n")
    assert command("course", "issue", "b.csv", "-o", "b").status == 0
    assert [file.name for file in Path("b").glob("*.json")] == ["4.assignment.json"]


def test_a_known_id_under_a_new_name_is_refused(command, issued):
    secret = Path("course-secret.json").read_bytes()
    Path("b.csv").write_text("id,name\n4,Fourth\n1,Fifth\n")
    done = command("course", "issue", "b.csv", "-o", "b")
    assert (done.status, "First" in done.err, "Fifth" in done.err) == (2, True, True)
    assert Path("course-secret.json").read_bytes() == secret
    assert not Path("b").exists()


@pytest.mark.parametrize(
    ("row", "status"), [('"ELEVE, First",', 0), ("First Élève,2@example.org", 2)]
)
def test_the_spelling_of_a_name_may_change_and_the_email_may_not(command, row, status):
    Path("roster.csv").write_text("id,name,email\n1,First Élève,1@example.org\n")
    command("course", "issue", "roster.csv")
    Path("roster.csv").write_text(f"id,name,email\n1,{row}\n")
    assert command("course", "issue", "roster.csv").status == status


def test_a_hand_in_under_another_name_counts_only_after_a_rename(command, submit):
    submit(1)
    secret = Path("course-secret.json")  # as version 0.1.0 left it after a second class
    secret.write_text(secret.read_text().replace("First", "Fifth"))
    rows, said = gradebook(command)
    assert (rows["1"]["total"], "--rename 1" in said) == ("", True)
    Path("roster.csv").write_text("id,name\n1,Fifth\n")
    assert command("course", "issue", "roster.csv", "--rename", "2").status == 2
    assert command("course", "issue", "roster.csv", "--rename", "1").status == 0
    assert gradebook(command, "in", "--force")[0]["1"]["total"] == "4"


def test_a_latecomer_changes_nobodys_assignment(command, issued):
    before = Path("assignments/1.assignment.json").read_text()
    Path("late.csv").write_text("Autumn term\n\nName;EMAIL\n../Größe;\nFourth;4@example.org\n")
    assert command("course", "issue", "late.csv").status == 0
    assert Path("assignments/1.assignment.json").read_text() == before
    stems = {
        file.name.removesuffix(".assignment.json") for file in Path("assignments").glob("[!.]*")
    }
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


def test_list(command):
    listed = json.loads(command("course", "list", "--json").out)
    assert [lab["verified"] for lab in listed] == ["played in a VM"] * 6 + ["not run"]
    assert "Did you mean 'tpm'" in command("course", "start", "tmp").err
