"""The commands of the teaching labs."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cryptbench.cli.arguments import AsJson
from cryptbench.cli.tables import print_table
from cryptbench.console import out, say, warn
from cryptbench.errors import CryptbenchError, InputError

if TYPE_CHECKING:
    from cryptbench.course.guest import Desk

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Take or teach the labs.")
LabName = Annotated[str, typer.Argument(help="Its number or name in `course list`.")]
AssignmentFile = Annotated[
    Path | None, typer.Option("--assignment", help="Your file from the instructor. Needed once.")
]
SecretFile = Annotated[Path, typer.Option(help="The class and its secret. Keep it to yourself.")]
SECRET = Path("course-secret.json")


@app.command("list")
def list_(as_json: AsJson = False) -> None:
    """Show the labs."""
    from cryptbench.course.labs import LESSONS

    entries = [
        {
            "number": number,
            "name": lesson.name,
            "title": lesson.title,
            "minutes": lesson.minutes,
            "checks": len(lesson.checks),
            "verified": "played in a VM" if lesson.has_been_run else "not run",
            "image": lesson.image,
            "handout": str(lesson.handout),
        }
        for number, lesson in enumerate(LESSONS, start=1)
    ]
    if as_json:
        print(json.dumps(entries, indent=2))
        return
    shown = ["number", "name", "title", "minutes", "image", "verified"]
    print_table(["#", *shown[1:]], [[str(entry[key]) for key in shown] for entry in entries])


@app.command()
def start(lab: LabName, assignment: AssignmentFile = None) -> None:
    """Bring up the VM and prepare a lab's volumes. Work in progress stays."""
    from cryptbench.course import classroom, labs, progress
    from cryptbench.course.guest import Desk
    from cryptbench.lab import lock

    lesson, own = labs.find(lab), progress.assignment(assignment)
    if not lesson.has_been_run:
        warn("This lab has never been run. Expect to mend it.")
    with lock.exclusive():
        desk = Desk(classroom.bring_up(lesson).ssh, lesson, own)
        if not _is_prepared(desk):
            desk.reset()
    _show_the_way(desk)


@app.command()
def reset(lab: LabName) -> None:
    """Throw away a lab's volumes and answers, and prepare it again."""
    from cryptbench.course import classroom, labs, progress
    from cryptbench.course.guest import Desk
    from cryptbench.lab import lock

    lesson, own = labs.find(lab), progress.assignment()
    with lock.exclusive():
        desk = Desk((classroom.running(lesson) or classroom.bring_up(lesson)).ssh, lesson, own)
        desk.reset()
    _show_the_way(desk)


@app.command()
def check(
    lab: LabName,
    results: Annotated[Path, typer.Option(help="Your run, in the lab that needs one.")] = Path(
        "results/latest"
    ),
) -> None:
    """Check your work, with a hint for each miss, and record it for `submit`."""
    from cryptbench.course import classroom, labs, progress
    from cryptbench.course.guest import Desk
    from cryptbench.lab import lock

    lesson, own = labs.find(lab), progress.assignment()
    with lock.exclusive():
        machine = classroom.running(lesson)
        if not machine or not _is_prepared(desk := Desk(machine.ssh, lesson, own)):
            raise CryptbenchError(f"Run `cryptbench course start {lesson.name}` first.")
        work = desk.work()
    if lesson.review:
        states = lesson.review(lesson.values(own.seed), work, results)
        work = work.model_copy(update={"states": states})
    progress.record(own, lesson, work)

    passed = lesson.passed(own.seed, work)
    for each in lesson.checks:
        if each.name in passed:
            out.print(f"ok     {each.name}", style="green")
        else:
            mark = "wrong" if each.name in work.answers else "to do"
            out.print(f"{mark}  {each.name}: {each.hint}", soft_wrap=True)
    out.print(f"{len(passed)} of {len(lesson.checks)} checks pass.")
    raise typer.Exit(0 if len(passed) == len(lesson.checks) else 1)


@app.command()
def submit(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", show_default="ID.hand-in.json")
    ] = None,
) -> None:
    """Write the file to hand in, with your best checked attempt at each lab."""
    from cryptbench.course import files, progress
    from cryptbench.course.assignment import SELF_STUDY, HandIn
    from cryptbench.course.labs import LESSONS

    own = progress.assignment()
    done = {lesson: work for lesson in LESSONS if (work := progress.recorded(own, lesson))}
    if not done:
        raise CryptbenchError("Nothing is recorded yet. Run `cryptbench course check LAB` first.")
    file = output or Path(f"{own.student.file_stem}.hand-in.json")
    if file.exists():
        files.read(file, HandIn, "an earlier hand-in, so it stays. Name another file with -o")
    files.write(file, progress.hand_in(own, {lesson.name: work for lesson, work in done.items()}))
    for lesson, work in done.items():
        out.print(f"{lesson.name}: {len(lesson.passed(own.seed, work))} of {len(lesson.checks)}")
    out.print(f"Hand in {file}", soft_wrap=True)
    if own.course == SELF_STUDY:
        warn("No instructor can grade self-study. For a class, start with --assignment FILE.")


@app.command()
def issue(
    roster: Annotated[Path, typer.Argument(help="A CSV with `name`, and `id` or `email`.")],
    output: Annotated[Path, typer.Option("--output", "-o")] = Path("assignments"),
    secret: SecretFile = SECRET,
) -> None:
    """Write an assignment file for each student."""
    from cryptbench.course.roster import issue, read_roster

    count = issue(read_roster(roster), secret, output)
    out.print(f"Assignments in {output}: {count}. Each student gets only one.", soft_wrap=True)
    out.print(f"Keep {secret} private and safe: grading needs it.", soft_wrap=True)


@app.command()
def grade(
    folder: Annotated[Path, typer.Argument(help="The hand-ins, in any subfolders.")],
    output: Annotated[Path, typer.Option("--output", "-o")] = Path("gradebook.csv"),
    secret: SecretFile = SECRET,
    force: Annotated[bool, typer.Option("--force", help="Replace the gradebook.")] = False,
) -> None:
    """Judge the hand-ins and write a gradebook."""
    from cryptbench.course import grading
    from cryptbench.course.roster import Course

    if output.exists() and not force:
        raise InputError(f"{output} exists, and may hold your marks. Use -o, or --force.")
    grades, refused = grading.grade(Course.read(secret), folder, output)
    grading.write_gradebook(grades, output)
    for reason in refused:
        warn(f"Not graded: {reason}")
    for each in grades:
        for remark in each.remarks:
            say(f"{each.student.name}: {remark}")
    graded = sum(each.hand_in is not None for each in grades)
    out.print(f"Graded {graded} of {len(grades)} students: {output}", soft_wrap=True)


def _is_prepared(desk: "Desk") -> bool:
    owner = desk.owner()
    if owner and owner != desk.assignment.fingerprint:
        raise CryptbenchError(
            "The VM holds this lab for another assignment. "
            f"`cryptbench course reset {desk.lesson.name}` replaces it with yours."
        )
    return bool(owner)


def _show_the_way(desk: "Desk") -> None:
    for line in (
        f"{desk.lesson.title} is ready for {desk.assignment.student.name}.",
        f"Read:  {desk.lesson.handout}",
        f"Work:  cryptbench ssh, then cd {desk.folder}",
        f"Check: cryptbench course check {desk.lesson.name}",
    ):
        out.print(line, soft_wrap=True)
