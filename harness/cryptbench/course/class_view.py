"""One page for the instructor: which checks the class missed, and what each student answered."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from cryptbench.course import arrival
from cryptbench.course.grading import Grade
from cryptbench.course.labs import LESSONS
from cryptbench.course.lesson import Answer, Lesson, State
from cryptbench.support import pages


class Outcome(NamedTuple):
    check: str
    result: str  # passed, late, wrong or not done
    given: str
    right: str


class Tally(NamedTuple):
    lesson: Lesson
    check: Answer | State
    results: Counter[str]

    @property
    def missed(self) -> int:
        return self.results["wrong"] + self.results["not done"]


def page(grades: Sequence[Grade], title: str) -> bytes:
    tallies = [
        Tally(lesson, check, Counter(_outcome(each, lesson, check).result for each in takers))
        for lesson in LESSONS
        if (takers := [each for each in grades if lesson in each.labs])
        for check in lesson.checks
    ]
    return pages.render(
        "cryptbench.course",
        "class.html",
        title=title,
        grades=grades,
        tallies=tallies,
        worst=max(tallies, key=lambda tally: tally.missed / tally.results.total(), default=None),
        outcome=_outcome,
        shown=arrival.shown,
    )


def _outcome(own: Grade, lesson: Lesson, check: Answer | State) -> Outcome:
    lab = own.labs[lesson]
    given = right = ""
    if isinstance(check, Answer):
        answers = lab.whole.answers
        is_former = check.name not in answers and check.formerly in answers
        name = check.formerly if is_former else check.name
        given, right = answers.get(name, ""), str(lesson.values(own.seed)[name])
    if check.name in lab.passed:
        return Outcome(check.name, "passed", given, right)
    result = "late" if check.name in lab.passed_late else "wrong" if given else "not done"
    return Outcome(check.name, result, given, right)
