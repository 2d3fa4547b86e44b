"""The student's assignment and checked work. They are kept on the host, and outlive the VM."""

from datetime import UTC, datetime
from pathlib import Path

import platformdirs

from cryptbench.course import files
from cryptbench.course.assignment import Assignment, HandIn
from cryptbench.course.lesson import Lesson, Work


def _folder() -> Path:
    return platformdirs.user_data_path("cryptbench") / "course"


def assignment(given: Path | None = None) -> Assignment:
    """The one given now, else the one given last, else one for self-study."""
    kept = _folder() / "assignment.json"
    if not given and kept.exists():
        return Assignment.read(kept)
    chosen = Assignment.read(given) if given else Assignment.for_self_study()
    files.write(kept, chosen)
    return chosen


def _work_file(own: Assignment, lesson: Lesson) -> Path:
    return _folder() / own.fingerprint / f"{lesson.name}.json"


def recorded(own: Assignment, lesson: Lesson) -> Work | None:
    file = _work_file(own, lesson)
    return files.read(file, Work, "a record of work") if file.exists() else None


def record(own: Assignment, lesson: Lesson, work: Work) -> None:
    """Keeps the best attempt and the latest notes, so that a reset loses no marks."""
    earlier = recorded(own, lesson) or Work()
    best = max(work, earlier, key=lambda attempt: len(lesson.passed(own.seed, attempt)))
    notes = work.notes or earlier.notes
    files.write(_work_file(own, lesson), best.model_copy(update={"notes": notes}))


def hand_in(own: Assignment, labs: dict[str, Work]) -> HandIn:
    created = datetime.now(UTC).isoformat(timespec="seconds")
    unsigned = HandIn(course=own.course, student=own.student, created=created, labs=labs)
    return unsigned.model_copy(update={"signature": unsigned.signature_by(own.seed)})
