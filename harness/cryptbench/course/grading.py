"""Judges the hand-ins again from the secret, and trusts no score in them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce

from cryptbench.course import arrival, notes
from cryptbench.course.inbox import Inbox, Receipt
from cryptbench.course.labs import LESSONS
from cryptbench.course.lesson import Answer, Lesson, Work, tidy
from cryptbench.course.roster import Course, Member
from cryptbench.support.errors import InputError

LATE = "[Received after the deadline]"


@dataclass(frozen=True)
class LabGrade:
    """One student's work in one lab."""

    on_time: Work
    whole: Work  # with what came late
    passed: list[str]
    passed_late: list[str]

    @property
    def late_lines(self) -> list[str]:
        return notes.missing(self.whole.notes, self.on_time.notes)

    @property
    def notes(self) -> str:
        late = ["", LATE, *self.late_lines] if self.late_lines else []
        return "\n".join([self.on_time.notes, *late]).lstrip("\n")


@dataclass
class Grade:
    student: Member
    seed: str
    receipts: list[Receipt]
    written: Mapping[str, float]  # the instructor's marks for the notes, by lab
    labs: dict[Lesson, LabGrade] = field(default_factory=dict)  # those handed in
    percent: float | None = None
    remarks: list[str] = field(default_factory=list)

    @property
    def all_remarks(self) -> str:
        return "; ".join(self.remarks if self.receipts else ["no hand-in", *self.remarks])


def grade(
    inbox: Inbox, counted: Sequence[Lesson], written: Mapping[str, Mapping[str, float]]
) -> list[Grade]:
    """`written` has the marks for notes, by student and lab."""
    course = inbox.course
    grades = [
        Grade(each, course.assignment(each).seed, inbox.of(each), written.get(each.id, {}))
        for each in course.students
    ]
    for each in grades:
        each.remarks += [r.remark for r in inbox.refusals if r.student == each.student]
        for lesson in LESSONS:
            _judge(course, lesson, each)
        _add_up(course, counted, each)
    for lesson in LESSONS:
        _name_copies(lesson, grades)
    return grades


def _judge(course: Course, lesson: Lesson, own: Grade) -> None:
    receipts = [each for each in own.receipts if lesson.name in each.hand_in.labs]
    if not receipts:
        return
    due = course.terms(lesson).due_for(own.student)
    late = [each for each in receipts if due and each.received > due]

    def merged(some: Iterable[Receipt]) -> Work:
        works = (each.hand_in.labs[lesson.name] for each in some)
        return reduce(partial(lesson.merged, own.seed), works, Work())

    def judged(whole: Work) -> LabGrade:
        on_time = merged(each for each in receipts if each not in late)
        passed = lesson.passed(own.seed, on_time)
        more = [name for name in lesson.passed(own.seed, whole) if name not in passed]
        return LabGrade(on_time, whole, passed, more)

    for each in late:
        alone = judged(merged([each]))
        if due and not each.is_stated and (alone.passed_late or alone.late_lines):
            raise InputError(
                f"{lesson.name} was due {arrival.shown(due)}, and nothing shows whether "
                f"{each.file} had arrived by then. Grade it with --collected TIME, the time at "
                "which you collected it, or with Moodle's --worksheet."
            )
    lab = own.labs[lesson] = judged(merged(receipts))
    if lab.passed_late or lab.late_lines:
        what = ", ".join([*lab.passed_late, *(["notes"] if lab.late_lines else [])])
        own.remarks.append(f"late in {lesson.name}: {what}")


def _add_up(course: Course, counted: Sequence[Lesson], own: Grade) -> None:
    """Without a hand-in, or while notes await their marks, there is no percentage."""
    labs = {lesson: own.labs[lesson] for lesson in counted if lesson in own.labs}
    unmarked = [
        lesson.name
        for lesson, lab in labs.items()
        if course.terms(lesson).written and lab.on_time.notes and lesson.name not in own.written
    ]
    own.remarks += [f"the notes of {name} await your marks" for name in unmarked]
    if own.receipts and not unmarked:
        earned = sum(len(lab.passed) for lab in labs.values())
        marks = sum(own.written.get(lesson.name, 0) for lesson in counted)
        possible = sum(len(lesson.checks) + course.terms(lesson).written for lesson in counted)
        own.percent = round(100 * (earned + marks) / possible, 2)


def _name_copies(lesson: Lesson, grades: list[Grade]) -> None:
    names = [check.name for check in lesson.checks if isinstance(check, Answer) and check.is_unique]
    owners: dict[tuple[str, str], list[Member]] = {}
    for each in grades:
        values = lesson.values(each.seed)
        for name in names:
            owners.setdefault((name, str(values[name])), []).append(each.student)
    for each in grades:
        attempts = [receipt.hand_in.labs.get(lesson.name, Work()) for receipt in each.receipts]
        sources = set()
        for name, answer in (pair for work in attempts for pair in work.answers.items()):
            right_for = owners.get((name, tidy(answer)), [])
            if len(right_for) == 1 and right_for != [each.student]:
                sources.add(right_for[0].name)
        each.remarks += [f"{lesson.name} has answers of {name}" for name in sorted(sources)]
