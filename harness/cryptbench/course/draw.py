"""A student's own numbers and words, drawn from the assignment's seed.

Grading draws them again, perhaps with a later release, so no result here may ever change.
"""

import hmac
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")
_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none that is mistaken for another


@dataclass(frozen=True)
class Draw:
    seed: str
    lab: str

    def number(self, name: str, low: int, high: int) -> int:
        digest = hmac.digest(self.seed.encode(), f"{self.lab}/{name}".encode(), "sha256")
        return low + int.from_bytes(digest) % (high - low + 1)

    def choice(self, name: str, among: Sequence[T]) -> T:
        return among[self.number(name, 0, len(among) - 1)]

    def word(self, name: str) -> str:
        return "".join(self.choice(f"{name}/{place}", _LETTERS) for place in range(8))

    def shuffled(self, name: str, items: Sequence[T]) -> list[T]:
        return sorted(items, key=lambda item: self.number(f"{name}/{item}", 0, 2**64))
