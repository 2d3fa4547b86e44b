"""Plays the teaching labs with the commands in their handouts and instructor's notes."""

import csv
import functools
import re
import shlex

import pytest

from cryptbench.course.assignment import Assignment
from cryptbench.course.labs import LESSONS, find
from cryptbench.course.lesson import ShortAnswer
from cryptbench.results.folder import ResultsFolder
from cryptbench.support import paths
from tests.vm.driver import Driver

pytestmark = [pytest.mark.vm, pytest.mark.full]
PLAYABLE = [pytest.param(lesson, id=lesson.name) for lesson in LESSONS if lesson.has_been_run]
WHOLE_STATE = """
find . -xdev -type f -exec cksum {} + | sort; tpm2_pcrread sha256:16; ls /dev/mapper; findmnt -rn
"""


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
    trials = ResultsFolder(student.folder / "results/latest").trials()
    assert len({t.traffic.device_read_bytes for t in trials if t.kind == "measure"}) == 1


def speeds(race):
    scale = {"k": 1e3, "M": 1e6, "G": 1e9}
    found = re.findall(r"^(\w+) +([\d.]+) ([kMG])B/s", race, re.MULTILINE)
    return {name: float(number) * scale[prefix] for name, number, prefix in found}


class Student(Driver):
    """The first of a class of two."""

    def __init__(self, folder):
        super().__init__(folder)
        self.environment["XDG_DATA_HOME"] = str(folder / "data")
        (folder / "roster.csv").write_text("id,name\n1,First\n2,Second\n")
        self.cryptbench("course", "issue", "roster.csv")

    def start(self, name, number=1, status=0):
        own = f"assignments/{number}.assignment.json"
        return self.cryptbench("course", "start", name, "--assignment", own, status=status)

    def in_lab(self, name, script):
        in_folder = f"cd course/{name}\n{script}"
        return self.ssh(f"bash -ec {shlex.quote(in_folder)}")

    def gradebook(self):
        self.cryptbench("course", "grade", "in")
        with (self.folder / "gradebook.csv").open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))


@pytest.fixture
def student(lab, tmp_path):
    student = Student(tmp_path)
    yield student
    student.cryptbench("course", "abandon")
    student.ssh("rm -f course/*/.owner", status=None)


def solutions_of(lesson):
    return tasks(paths.DATA / "docs/instructors" / lesson.handout.name)


def test_work_outlives_resets_and_the_vm_without_a_check(student):
    tpm = find("tpm")
    steps = [shown + solutions_of(tpm).get(task, "") for task, shown in tasks(tpm.handout).items()]
    in_vm = functools.partial(student.in_lab, "tpm")
    lines = ["1. Größe, 'quoted' $(text)", "  2. indented", "3. third", "4. fourth"]

    def add_note(number):
        assert in_vm("cat notes.txt").splitlines() == lines[:number]
        in_vm(f"echo {shlex.quote(lines[number])} >>notes.txt")

    student.start("tpm")
    add_note(0)
    student.cryptbench("course", "reset", "tpm")
    add_note(1)
    student.cryptbench("reset")
    student.start("tpm")
    add_note(2)
    in_vm("".join(steps[:4]))
    student.cryptbench("down")

    student.start("tpm")
    in_vm(steps[5])
    assert "4 of 5 checks" in student.cryptbench("course", "check", "tpm", status=1)
    add_note(3)
    student.cryptbench("course", "submit", "-o", "in/1.json")
    first, _ = student.gradebook()
    assert (first["total"], first["tpm notes"]) == ("4", "\n".join(lines))


def test_pause_waits_until_the_editor_is_closed(student):
    student.start("modes")
    in_a_terminal = shlex.quote("sleep 900 | script -qc 'nano /tmp/n' /dev/null")
    student.ssh(f"systemd-run --unit editing -E TERM=xterm sh -c {in_a_terminal}")
    student.ssh("until pgrep -x nano; do sleep 1; done")
    assert "nano /tmp/n" in student.cryptbench("course", "pause", status=1)
    student.ssh("systemctl stop editing")
    assert "Paused" in student.cryptbench("course", "pause")
    student.ssh("true")


@pytest.mark.parametrize("lesson", PLAYABLE)
def test_a_handouts_own_commands_earn_no_point(student, lesson):
    student.start(lesson.name)
    shown = student.in_lab(lesson.name, "".join(tasks(lesson.handout).values())).lower()
    checked = student.cryptbench("course", "check", lesson.name, status=1)
    assert f"0 of {len(lesson.checks)} checks" in checked
    values = lesson.values(Assignment.read(student.folder / "assignments/1.assignment.json").seed)
    secrets = [str(values[c.name]) for c in lesson.checks if isinstance(c, ShortAnswer)]
    # A short number can be among the output by chance.
    assert [secret for secret in secrets if len(secret) > 5 and secret in shown] == []


@pytest.mark.parametrize("lesson", PLAYABLE)
def test_a_lab_from_roster_to_gradebook(student, lesson):
    total = len(lesson.checks)
    in_vm = functools.partial(student.in_lab, lesson.name)

    def check(status):
        return student.cryptbench("course", "check", lesson.name, status=status)

    student.start(lesson.name)
    assert f"0 of {total} checks" in check(1)

    solutions = solutions_of(lesson)
    for heading, commands in tasks(lesson.handout).items():
        shown = in_vm(commands)
        if "Too good to be true" in heading:
            raced = speeds(shown)
            assert raced["plain"] < min(raced[name] for name in "abc"), shown
        if "question.txt" in commands:
            run_own_experiment(student, lesson, shown)
        print(heading, shown, in_vm(solutions.pop(heading, "")), sep="\n")
        if "3." in heading:
            before = in_vm(WHOLE_STATE)
            check(None)
            assert in_vm(WHOLE_STATE) == before
    assert not solutions
    in_vm("echo '=my notes' >notes.txt")
    assert f"{total} of {total} checks" in check(0)
    student.cryptbench("course", "submit", "-o", "in/1.json")
    answers = in_vm("cat answers.txt")

    refusal = student.start(lesson.name, 2, status=1)
    assert "another assignment" in refusal
    student.cryptbench("course", "reset", lesson.name)
    assert f"0 of {total} checks" in check(1)
    in_vm(f"echo {shlex.quote(answers)} >answers.txt")
    copied = check(1)
    personal = [c.name for c in lesson.checks if isinstance(c, ShortAnswer) and c.is_unique]
    assert all(f"wrong  {name}:" in copied for name in personal)
    student.cryptbench("course", "submit", "-o", "in/2.json")

    first, second = student.gradebook()
    assert (first["total"], first[f"{lesson.name} notes"]) == (str(total), "'=my notes")
    assert int(second["total"]) < total
    assert ("answers of First" in second["remarks"]) == bool(personal)
