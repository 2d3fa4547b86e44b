"""The instructor's commands of the teaching labs."""

from pathlib import Path
from typing import Annotated

import typer

from cryptbench.cli.course import LabName
from cryptbench.support.console import out, say, warn
from cryptbench.support.errors import InputError

SecretFile = Annotated[Path, typer.Option(help="The class and its secret. Keep it to yourself.")]
SECRET = Path("course-secret.json")


def issue(
    roster: Annotated[Path, typer.Argument(help="A table with names, and ids or emails.")],
    output: Annotated[Path, typer.Option("--output", "-o")] = Path("assignments"),
    secret: SecretFile = SECRET,
    rename: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="The same person has a new name, email or id. Repeatable."),
    ] = None,
) -> None:
    """Write an assignment file for each student."""
    from cryptbench.course.class_list import read_roster
    from cryptbench.course.roster import issue

    count = issue(read_roster(roster), secret, output, rename or [])
    out.print(f"Assignments in {output}: {count}. Each student gets only one.", soft_wrap=True)
    out.print(f"Keep {secret} private and safe: grading needs it.", soft_wrap=True)


def set_(
    lab: LabName,
    due: Annotated[
        str | None, typer.Option(metavar="TIME", help="As '2027-01-15 17:00', or `none`.")
    ] = None,
    student: Annotated[
        str | None, typer.Option(metavar="ID", help="The deadline is this student's alone.")
    ] = None,
    written: Annotated[
        int | None, typer.Option(min=0, metavar="POINTS", help="What the notes are worth.")
    ] = None,
    secret: SecretFile = SECRET,
) -> None:
    """Set a lab's deadline and the points for its written answers, or show them."""
    from cryptbench.course import arrival, files, labs
    from cryptbench.course.roster import Course

    lesson, course = labs.find(lab), Course.read(secret)
    member = course.member(student) if student is not None else None
    if student is not None and (not member or due is None or written is not None):
        raise InputError("--student takes an id from the roster, and goes with --due alone.")
    terms = before = course.terms(lesson)
    if due is not None:
        terms = terms.with_due(None if due == "none" else arrival.read_time(due), member)
    if written is not None:
        terms = terms.model_copy(update={"written": written})
    if terms != before:
        files.write(secret, course.model_copy(update={"labs": course.labs | {lesson.name: terms}}))
    deadline = f"due {arrival.shown(terms.due)}" if terms.due else "no deadline"
    worth = f"{len(lesson.checks)} points for checks and {terms.written} for notes"
    out.print(f"{lesson.name}: {deadline}, {worth}.", soft_wrap=True)
    for each, time in terms.extensions.items():
        out.print(f"For {each}: due {arrival.shown(time)}.", soft_wrap=True)


def grade(
    source: Annotated[
        Path | None, typer.Argument(help="New hand-ins: a folder, or a zip from Moodle or Canvas.")
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o")] = Path("gradebook.csv"),
    secret: SecretFile = SECRET,
    labs: Annotated[
        str, typer.Option(help="The labs that the percentage is over.")
    ] = "1,2,3,4,5,6",
    collected: Annotated[
        str | None, typer.Option(metavar="TIME", help="When you collected the files, or `now`.")
    ] = None,
    worksheet: Annotated[
        Path | None, typer.Option(help="Moodle's grading worksheet, for its times of receipt.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a gradebook that you changed.")
    ] = False,
) -> None:
    """Judge the hand-ins. Write a gradebook, files for Moodle and Canvas, and a class page."""
    from cryptbench.course import arrival, class_view, collection, files, gradebook, grading
    from cryptbench.course.inbox import Inbox
    from cryptbench.course.labs import find_all
    from cryptbench.course.roster import Course
    from cryptbench.support import own_files

    course, counted = Course.read(secret), find_all(labs)
    written = gradebook.written_marks(course, output) if output.exists() else {}
    if output.exists() and not (force or own_files.is_own(output)):
        raise InputError(
            f"{output} may have changes of yours. --force takes over your marks for notes, and "
            "keeps the file under another name."
        )
    arrivals = arrival.Arrivals(
        arrival.read_time(collected) if collected else None,
        arrival.read_worksheet(worksheet) if worksheet else {},
    )
    moodle, canvas, page = (
        output.with_name(f"{output.stem}.{ending}")
        for ending in ("moodle.csv", "canvas.csv", "class.html")
    )
    inbox = Inbox(course, secret)
    if source:
        for upload in collection.uploads(source, [output, moodle, canvas, page, inbox.folder]):
            inbox.add(upload, arrivals)
    grades = grading.grade(inbox, counted, written)

    inbox.save()
    files.write(output, gradebook.spreadsheet(course, grades, counted))
    files.write(moodle, gradebook.for_moodle(grades, counted))
    files.write(canvas, gradebook.for_canvas(grades, counted))
    files.write(page, class_view.page(grades, gradebook.title(counted)))
    for refusal in inbox.refusals:
        warn(f"Not graded: {refusal.reason}")
    for each in grades:
        for remark in each.remarks:
            say(f"{each.student.name}: {remark}")
    graded, final = sum(bool(g.receipts) for g in grades), len(gradebook.final(grades))
    out.print(f"Graded {graded} of {len(grades)} students: {output}", soft_wrap=True)
    out.print(f"Percentages of {final} of them, to import: {moodle} or {canvas}", soft_wrap=True)
    out.print(f"The class, check by check: {page}", soft_wrap=True)
