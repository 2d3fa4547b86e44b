"""No command loses a student's work. A dictionary stands in for the VM."""

import functools
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cryptbench.course import guest, labs
from cryptbench.course.lesson import EARLIER, Work, current_notes, joined_notes
from cryptbench.course.student import classroom, progress
from cryptbench.support import paths
from cryptbench.support.errors import CryptbenchError
from cryptbench.testbeds.vm import machine, teardown
from tests.course.classwork import MODES, assignment, gradebook, own_results, solution

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@pytest.fixture
def vm(monkeypatch):
    """Gives the current lab's VM: by lesson, a desk with an owner and work."""
    vms = defaultdict(dict)

    def vm():
        return vms[paths.state()]

    only = SimpleNamespace(name="debian-13-0", state="running", ssh=SimpleNamespace(platform=""))

    def bring_up(lesson):
        progress.watch([only.name])
        return only

    def reset(desk, own, notes):
        vm()[desk.lesson.name] = SimpleNamespace(owner=own.fingerprint, work=Work(notes=notes))

    # Building the command line anew for each step would take most of the property test's time.
    monkeypatch.setattr(typer.main, "get_command", functools.cache(typer.main.get_command))
    monkeypatch.setattr(classroom, "bring_up", bring_up)
    monkeypatch.setattr(machine, "existing", lambda site: [only])
    monkeypatch.setattr(teardown, "down", lambda: vm().clear() or 1)
    monkeypatch.setattr(guest, "owners", lambda ssh: {n: desk.owner for n, desk in vm().items()})
    monkeypatch.setattr(guest.Desk, "reset", reset)
    monkeypatch.setattr(guest.Desk, "is_intact", lambda desk: True)
    monkeypatch.setattr(guest.Desk, "work", lambda desk, own: vm()[desk.lesson.name].work)
    monkeypatch.setattr(guest.Desk, "writing", lambda desk: vm()[desk.lesson.name].work)
    return vm


def start(command, lab="modes", student=1):
    return command("course", "start", lab, "--assignment", f"assignments/{student}.assignment.json")


@pytest.mark.parametrize(
    "words",
    [
        *("down", "reset", "up", "run", "selftest debian-13 --only plain"),
        *("course reset modes", "course reset tpm", "course start tpm", "course submit"),
    ],
)
def test_unchecked_work_is_saved_before(command, issued, vm, monkeypatch, words):
    def prepare(*arguments, **options):
        raise CryptbenchError("This would replace the VM.")

    monkeypatch.setattr("cryptbench.testbeds.vm.labs.prepare", prepare)
    start(command)
    vm()["modes"].work = work = solution(1, notes="1. mine")
    only = machine.existing(None)[0]
    only.has_checkpoint, only.label, only.site = False, "", SimpleNamespace(host=None)
    only.copy = 1
    command(*words.split())
    assert progress.recorded(assignment(1).fingerprint, MODES) == work


def test_a_fresh_lab_gets_the_notes_back_and_keeps_its_points(command, issued, vm):
    start(command)
    right = solution(1).answers
    vm()["modes"].work = Work(answers={"code": right["code"]}, notes="1. mine")
    command("down")
    start(command)
    assert vm()["modes"].work == Work(notes="1. mine")
    vm()["modes"].work = Work(answers={"code": "wrong", "field": right["field"]})
    said = command("course", "check", "modes").out
    assert "ok     code (in an earlier attempt)" in said
    assert "2 of 4 checks" in said


def test_work_goes_to_the_assignment_that_its_lab_was_prepared_for(command, issued, vm):
    start(command)
    vm()["modes"].work = work = solution(1, notes="the first's")
    assert "another assignment" in start(command, student=2).err
    command("course", "reset", "modes")
    assert vm()["modes"].work == Work()
    assert progress.recorded(assignment(1).fingerprint, MODES) == work
    assert progress.recorded(assignment(2).fingerprint, MODES) is None


def test_notes_are_saved_even_when_their_assignment_is_gone(command, issued, vm):
    start(command)
    vm()["modes"] = SimpleNamespace(owner="0" * 16, work=Work(notes="1. mine"))
    command("down")
    assert progress.recorded("0" * 16, MODES).notes == "1. mine"


def test_a_vm_whose_work_cannot_be_read_stays_until_it_is_abandoned(
    command, issued, vm, monkeypatch
):
    def no_answer(ssh):
        raise CryptbenchError("No answer.")

    start(command)
    monkeypatch.setattr(guest, "owners", no_answer)
    refused = command("down")
    assert (refused.status, "course abandon" in refused.err, list(vm())) == (1, True, ["modes"])
    assert command("course", "abandon").status == command("down").status == 0
    assert not vm()


def test_pause_refuses_while_an_editor_is_open(command, issued, vm, monkeypatch):
    start(command)
    monkeypatch.setattr(guest, "editors", lambda ssh: ["412 nano notes.txt"])
    refused = command("course", "pause")
    assert (refused.status, "412 nano notes.txt" in refused.err) == (1, True)


def test_lab_7_downloads_nothing_unasked(command, issued, vm, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for refused in (start(command, "7"), command("course", "reset", "7")):
        assert (refused.status, progress.watched()) == (2, [])
        assert all(word in refused.err for word in ("windows-10.iso", "5.2 GiB", "30 GiB", "--yes"))
    assert command("course", "start", "7", "--yes").status == 0


def test_lab_6_finds_the_run_from_any_folder(command, issued, vm, monkeypatch):
    start(command, "6")
    values = labs.find("6").values(assignment(1).seed)
    vm()["measuring"].work = Work(answers={"verdict": "slower"})
    assert "verdict: No run was found" in command("course", "check", "6").out
    own_results(Path("results/first"), values["cipher"], seed=1)
    assert f"has the seed 1, not {values['seed']}" in command("course", "check", "6").out
    own_results(Path("results/second"), values["cipher"], values["seed"])
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert "measuring: 2 of 6" in command("course", "submit", "-o", "../in/1.json").out
    monkeypatch.chdir("..")
    gradebook(command)
    page = Path("gradebook.class.html").read_text()
    assert "the verdict slower, the clock counted, and device reads of 32 MiB" in page


def test_self_study_is_never_assumed(command, issued, vm):
    for _ in range(2):
        refused = command("course", "start", "tpm")
        assert (refused.status, "--assignment" in refused.err, "tpm" in vm()) == (2, True, False)
        assert command("course", "start", "modes", "--self-study").status == 0
    start(command, "keys")
    assert "ready for First" in command("course", "start", "tpm").out
    assert command("course", "start", "modes", "--self-study").status == 0


def test_submit_says_which_labs_have_no_notes(command, submit):
    submit(1)
    assert "modes: 4 of 4, and notes.txt is empty" in command("course", "submit").out


def test_work_from_two_computers_adds_up(command, submit, monkeypatch):
    for lesson in labs.LESSONS[:3]:
        submit(1, solution(1, lesson, "at home"), lesson)
    shutil.copy("in/1.json", "carried.json")
    monkeypatch.setenv("XDG_DATA_HOME", str(Path("other").resolve()))
    submit(1, lesson=labs.find("keys"), file="in/second.json")
    submit(1, Work(notes="in class"), file="in/second.json")
    row = gradebook(command)[0]["1"]
    assert row["total"] == "23"
    assert {"at home", "in class"} < set(row["modes notes"].splitlines())
    assert command("course", "submit", "-o", "carried.json").out.count(" of ") == 4


def test_submit_leaves_a_classmates_hand_in_alone(command, submit):
    theirs = submit(2).read_text()
    submit(1)
    assert command("course", "submit", "-o", "in/2.json").status == 2
    assert Path("in/2.json").read_text() == theirs


def test_lines_that_left_the_notes_follow_under_a_heading():
    assert joined_notes("1. a\n2. b", "") == "1. a\n2. b"
    assert joined_notes("1. a", "1. a\n\n2. b") == "1. a\n\n2. b"
    changed = joined_notes("1. a\n2. b", "1. a\n2. c")
    assert changed == f"1. a\n2. c\n\n{EARLIER}\n2. b"
    assert joined_notes(changed, current_notes(changed)) == changed


LABS = ("modes", "tpm")
steps = st.tuples(
    st.sampled_from(
        [
            *(
                "issue",
                "start",
                "check",
                "reset",
                "down",
                "submit",
                "grade",
                "move",
                "change hands",
            ),
            *("solve", "solve", "spoil", "write", "write", "overwrite"),
        ]
    ),
    st.sampled_from(LABS),
    st.integers(0, 4),
)


@pytest.mark.lengthy
@settings(seeded, max_examples=15)
@given(st.lists(steps, min_size=20, max_size=30))
def test_no_order_of_commands_loses_a_point_or_a_line(command, vm, monkeypatch, tmp_path, order):
    """Two students share two computers. Each gets what the VM held at any of these commands."""
    home = Path(tempfile.mkdtemp(dir=tmp_path))
    monkeypatch.chdir(home)
    Path("roster.csv").write_text("id,name\n1,First\n2,Second\n")
    command("course", "issue", "roster.csv")
    ids = {assignment(each).fingerprint: each for each in "12"}
    points, lines = defaultdict(set), defaultdict(set)
    computer, student = 0, "1"

    def sit_down():
        monkeypatch.setenv("XDG_DATA_HOME", str(home / f"data-{computer}"))
        monkeypatch.setenv("XDG_STATE_HOME", str(home / f"state-{computer}"))
        progress.choose(Path(f"assignments/{student}.assignment.json"))

    def expect(names):
        for name in names:
            owner, work = ids[vm()[name].owner], vm()[name].work
            points[owner, name] |= set(labs.find(name).passed(assignment(owner).seed, work))
            lines[owner, name] |= set(work.notes.splitlines()) - {""}

    def hand_in(number):
        expect(vm())
        command("course", "submit", "-o", f"in/{student}-{number % 2}.json")

    def work_on(desk, lesson, step, number, line):
        right = solution(ids[desk.owner], lesson)
        name = lesson.checks[number % len(lesson.checks)].name
        answers, states, text = desk.work.answers, desk.work.states, desk.work.notes
        if step == "solve" and name in right.answers:
            answers = answers | {name: right.answers[name]}
        elif step == "solve":
            states = [*states, name]
        elif step == "spoil":
            answers, states = dict.fromkeys(answers, "wrong"), []
        else:
            text = f"{text}\n{line}" if step == "write" else line
        desk.work = Work(answers=answers, states=states, notes=text)

    sit_down()
    for time, (step, lab, number) in enumerate(order):
        if step == "issue":
            assert command("course", "issue", "roster.csv").status == 0
        elif step == "grade":
            command("course", "grade", "in", "--force")
        elif step == "submit":
            hand_in(number)
        elif step in ("move", "change hands"):
            computer, student = (
                (1 - computer, student) if step == "move" else (computer, "12"[number % 2])
            )
            sit_down()
        elif step == "check":
            if "checks pass" in command("course", "check", lab).out:
                expect([lab])
        elif step in ("start", "reset", "down"):
            expect(vm())
            command(*["down"] if step == "down" else ["course", step, lab])
        else:
            if lab not in vm():
                expect(vm())
                assert command("course", "start", lab).status == 0
            work_on(vm()[lab], labs.find(lab), step, number, f"line {time}")

    for computer in (0, 1):
        for student in "12":  # noqa: B007
            sit_down()
            hand_in(computer)
    Path("in").mkdir(exist_ok=True)
    rows, _ = gradebook(command, "in", "--force")
    for student, lab in ((s, lab) for s in "12" for lab in LABS):
        heading = f"{lab} (of {len(labs.find(lab).checks)})"
        assert int(rows[student][heading] or 0) == len(points[student, lab])
        graded = set(rows[student][f"{lab} notes"].splitlines()) - {"", EARLIER}
        assert graded == lines[student, lab]
