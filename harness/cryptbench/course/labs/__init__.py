"""Each lab is a module with its values and checks, and a script of the same name for the VM."""

from cryptbench.course.labs import bitlocker, integrity, keys, measuring, modes, stolen_disk, tpm
from cryptbench.course.lesson import Lesson
from cryptbench.support.errors import InputError, suggest

LESSONS: tuple[Lesson, ...] = tuple(
    module.LESSON for module in (stolen_disk, modes, integrity, keys, tpm, measuring, bitlocker)
)


def find(wanted: str) -> Lesson:
    for number, lesson in enumerate(LESSONS, start=1):
        if wanted.lower() in (str(number), lesson.name):
            return lesson
    advice = suggest(wanted, (lesson.name for lesson in LESSONS))
    raise InputError(f"Unknown lab '{wanted}'. {advice}")


def find_all(listed: str) -> list[Lesson]:
    """From names or numbers with commas between them, in the course's order."""
    wanted = {find(each.strip()) for each in listed.split(",")}
    return [lesson for lesson in LESSONS if lesson in wanted]
