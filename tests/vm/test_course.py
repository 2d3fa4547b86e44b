"""Plays the teaching labs with the commands in their handouts and instructor's notes."""

import csv
import re
import shlex

import pytest

from cryptbench.course.labs import LESSONS
from cryptbench.course.lesson import Answer
from tests.vm.driver import Driver

pytestmark = pytest.mark.vm
# One lab is enough for `make test`.
PLAYABLE = [
    pytest.param(lesson, id=lesson.name, marks=[] if lesson.name == "modes" else pytest.mark.full)
    for lesson in LESSONS
    if lesson.has_been_run
]


def tasks(page):
    """By heading, the commands for the VM."""
    parts = re.split(r"^### (.*)", page.read_text(), flags=re.MULTILINE)[1:]
    return {
        heading: "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
        for heading, text in zip(parts[::2], parts[1::2], strict=True)
    }


def run_own_experiment(student, lesson, question):
    cipher, seed = re.search(r"cipher (\w+) .* seed: (\d+)", question).groups()
    [shown] = re.findall(r"```yaml\n(.*?)```", lesson.handout.read_text(), re.DOTALL)
    own = shown.replace("aes", cipher).replace("seed: 1", f"seed: {seed}")
    student.cryptbench("run", student.experiment(own))


def speeds(race):
    scale = {"k": 1e3, "M": 1e6, "G": 1e9}
    found = re.findall(r"^(\w+) +([\d.]+) ([kMG])B/s", race, re.MULTILINE)
    return {name: float(number) * scale[prefix] for name, number, prefix in found}


@pytest.mark.parametrize("lesson", PLAYABLE)
def test_a_lab_from_roster_to_gradebook(lab, tmp_path, lesson):
    student = Driver(tmp_path)
    student.environment["XDG_DATA_HOME"] = str(tmp_path / "data")
    total = len(lesson.checks)

    def in_vm(script):
        in_folder = f"cd course/{lesson.name}\n{script}"
        return student.ssh(f"bash -ec {shlex.quote(in_folder)}")

    def check(status):
        return student.cryptbench("course", "check", lesson.name, status=status)

    (tmp_path / "roster.csv").write_text("id,name\n1,First\n2,Second\n")
    student.cryptbench("course", "issue", "roster.csv")
    start = ("course", "start", lesson.name, "--assignment")
    student.ssh(f"rm -f course/{lesson.name}/.owner", status=None)  # in a lab that was up before
    student.cryptbench(*start, "assignments/1.assignment.json")
    assert f"0 of {total} checks" in check(1)

    solutions = tasks(lesson.handout.parent / "notes" / lesson.handout.name)
    for heading, commands in tasks(lesson.handout).items():
        shown = in_vm(commands)
        if "Too good to be true" in heading:
            raced = speeds(shown)
            assert raced["plain"] < min(raced[name] for name in "abc"), shown
        if "question.txt" in commands:
            run_own_experiment(student, lesson, shown)
        print(heading, shown, in_vm(solutions.pop(heading, "")), sep="\n")
    assert not solutions
    in_vm("echo '=my notes' >notes.txt")
    assert f"{total} of {total} checks" in check(0)
    student.cryptbench("course", "submit", "-o", "in/1.json")
    answers = in_vm("cat answers.txt")

    refusal = student.cryptbench(*start, "assignments/2.assignment.json", status=1)
    assert "another assignment" in refusal
    student.cryptbench("course", "reset", lesson.name)
    assert f"0 of {total} checks" in check(1)
    in_vm(f"echo {shlex.quote(answers)} >answers.txt")
    copied = check(1)
    personal = [c.name for c in lesson.checks if isinstance(c, Answer) and c.is_unique]
    assert all(f"wrong  {name}:" in copied for name in personal)
    student.cryptbench("course", "submit", "-o", "in/2.json")

    student.cryptbench("course", "grade", "in")
    with (tmp_path / "gradebook.csv").open(encoding="utf-8-sig") as file:
        first, second = csv.DictReader(file)
    assert (first["total"], first[f"{lesson.name} notes"]) == (str(total), "'=my notes")
    assert int(second["total"]) < total
    assert ("answers of First" in second["remarks"]) == bool(personal)
