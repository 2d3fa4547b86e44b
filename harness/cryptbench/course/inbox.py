"""Every genuine hand-in that the instructor has collected, and when it first arrived.

Platforms keep only a student's last upload, so these are kept in a folder beside the secret.
"""

from dataclasses import dataclass
from pathlib import Path

from pydantic import AwareDatetime

from cryptbench.course import arrival, files
from cryptbench.course.arrival import Arrivals
from cryptbench.course.assignment import HandIn
from cryptbench.course.collection import Upload, printable
from cryptbench.course.roster import Course, Member
from cryptbench.results.records import Record
from cryptbench.support.errors import InputError


class Receipt(Record):
    format: int = files.FORMAT_VERSION
    hand_in: HandIn
    file: str
    received: AwareDatetime
    is_stated: bool  # False: `received` is only when `course grade` first saw it


@dataclass(frozen=True)
class Refusal:
    reason: str
    student: Member | None = None
    remark: str = ""


class Inbox:
    def __init__(self, course: Course, secret_file: Path) -> None:
        self.course = course
        self.folder = secret_file.with_name(f"{secret_file.stem}.received")
        self.refusals: list[Refusal] = []
        kept = (
            files.read(file, Receipt, "a hand-in that `course grade` kept")
            for file in sorted(self.folder.glob("*.json"))
        )
        self._kept = {r.hand_in.signature: r for r in kept if r.hand_in.course == course.id}
        self._receipts = dict(self._kept)

    def add(self, upload: Upload, arrivals: Arrivals) -> None:
        what = "a hand-in from `cryptbench course submit`"
        stated = arrivals.of(upload.path)
        time = stated or arrival.now()
        try:
            hand_in = files.parse(upload.content, upload.label, HandIn, what)
            new = Receipt(hand_in=hand_in, file=upload.label, received=time, is_stated=bool(stated))
            files.encoded(new, upload.label)  # so that one file cannot stop `save`
        except InputError as error:
            self.refusals.append(Refusal(str(error)))
            return
        if refusal := self._refusal(hand_in, upload):
            self.refusals.append(refusal)
            return
        old = self._receipts.get(hand_in.signature, new)
        first = min(old, new, key=lambda receipt: receipt.received)
        is_stated = old.is_stated or new.is_stated
        self._receipts[hand_in.signature] = first.model_copy(update={"is_stated": is_stated})

    def of(self, student: Member) -> list[Receipt]:
        """In the order in which the student made them."""
        key = student.id.casefold()
        own = (r for r in self._receipts.values() if r.hand_in.student.id.casefold() == key)
        return sorted(own, key=lambda receipt: (receipt.hand_in.created, receipt.received))

    def save(self) -> None:
        for signature, receipt in self._receipts.items():
            if receipt != self._kept.get(signature):
                name = f"{receipt.hand_in.student.file_stem}-{signature[:16]}.json"
                files.write(self.folder / name, receipt)

    def _refusal(self, hand_in: HandIn, upload: Upload) -> Refusal | None:
        own = self.course.member(hand_in.student.id)
        if hand_in.course != self.course.id or not own:
            return Refusal(f"{upload.label} was made without an assignment of this course.")

        def is_signed_by(member: Member) -> bool:
            seed = self.course.assignment(member).seed
            as_made = hand_in.model_copy(update={"student": member})
            return hand_in.is_signed_by(seed) or as_made.is_signed_by(seed)

        advice = ""
        if not is_signed_by(own):
            maker = next(filter(is_signed_by, self.course.students), None)
            cause = f"is a renamed copy of {maker.name}'s" if maker else "was edited"
        elif not (own.is_renamed or own.is_called(hand_in.student.name)):
            cause = f"was made by {printable(hand_in.student.name)}"
            advice = f" If they are one person, issue again with --rename {own.id}."
        else:
            return None
        reason = f"{upload.label} has the id of {own.name}, and {cause}.{advice}"
        return Refusal(reason, own, f"{printable(upload.path.name)} {cause}")
