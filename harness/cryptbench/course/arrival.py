"""When a hand-in arrived. A student's own clock is never the evidence."""

import contextlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path, PurePath

from cryptbench.support.errors import InputError
from cryptbench.support.tabular import read_table

# Both platforms put their own words before the name that the student chose.
_MOODLE_PARTICIPANT = re.compile(r"_(\d+)_assignsubmission_")
_CANVAS_LATE = re.compile(r"((?!_\d+_)\w)*?LATE_(anon_\w+?|\d+)_\d+_")
_SUBMITTED = "last modified (submission)"
_MOODLE_TIMES = ("%A, %d %B %Y, %I:%M %p", "%A, %d %B %Y, %H:%M")


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


@dataclass(frozen=True)
class Arrivals:
    """What the instructor says about one collection of files."""

    collected: datetime | None = None
    by_participant: Mapping[str, datetime] = field(default_factory=dict)

    def of(self, path: PurePath) -> datetime | None:
        if _CANVAS_LATE.match(path.name):
            return now()
        found = _MOODLE_PARTICIPANT.search(str(path))
        return self.by_participant.get(found[1] if found else "", self.collected)


def read_time(text: str) -> datetime:
    """In this computer's time zone, unless it names one. A day or a minute lasts to its end."""
    if text == "now":
        return now()
    if found := re.fullmatch(r"(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d)(:\d\d)? ?(Z|[+-].+)?)?", text):
        day, minute, second, zone = found.groups()
        with contextlib.suppress(ValueError, OverflowError):
            whole = f"{day}T{minute or '23:59'}{second or ':59'}{zone or ''}"
            return datetime.fromisoformat(whole).astimezone()
    raise InputError(f"'{text}' is no time. Write it as 2027-01-15, or as '2027-01-15 17:00'.")


def shown(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M %Z}"


def read_worksheet(file: Path) -> dict[str, datetime]:
    """The times in Moodle's grading worksheet, by the participant's number."""
    table = read_table(file, ["identifier", _SUBMITTED])
    times = {}
    for row in table.rows:
        if (text := row.cells[_SUBMITTED]) in ("", "-"):
            continue
        if not (time := _moodle_time(text)):
            raise table.error(
                row, f"cannot read the time '{text}'. Use the file as Moodle gives it in English."
            )
        times[re.sub(r"\D", "", row.cells["identifier"])] = time
    return times


def _moodle_time(text: str) -> datetime | None:
    for layout in _MOODLE_TIMES:
        with contextlib.suppress(ValueError):
            return datetime.strptime(text, layout).astimezone()
    return None
