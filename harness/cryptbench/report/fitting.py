"""Fitting sentences into a given number of lines."""

from collections.abc import Hashable, Sequence

from rich.cells import cell_len, chop_cells

from cryptbench.report.words import printable

INDENT = "  "


def wrap(text: str, width: int) -> list[str]:
    """By the columns that letters take, which is two for some scripts. Line breaks are kept."""
    lines: list[str] = []
    for given in text.split("\n"):
        words = printable(given).split()
        parts = (part for word in words for part in chop_cells(word, width - len(INDENT)))
        for number, word in enumerate(parts):
            if number and cell_len(f"{lines[-1]} {word}") <= width:
                lines[-1] += f" {word}"
            else:
                lines.append(INDENT + word if lines else word)
    return lines


def cut(text: str, width: int, most_lines: int = 1) -> str:
    """Where it can, it stops before a colon, since what follows one is advice or detail."""
    text = printable(text[: 2 * width * most_lines])
    if len(lines := wrap(text, width)) <= most_lines:
        return text
    if len(wrap(cause := f"{text.partition(': ')[0]}.", width)) == most_lines > 1:
        return cause
    kept = " ".join(line.strip() for line in lines[:most_lines])
    if kept.endswith(":"):
        return f"{kept[:-1]}."
    is_full = cell_len(lines[most_lines - 1]) == width
    return f"{kept[:-1] if is_full else kept}…"


class Space:
    """Lines that are given out to paragraphs, in the order in which they ask."""

    def __init__(self, lines: int, width: int) -> None:
        self.free, self.width = lines, width
        self.texts: dict[Hashable, str] = {}

    def offer(self, key: Hashable, text: str, keep: int = 0) -> bool:
        """Put `text` in place of the paragraph's earlier one, if `keep` lines then stay free."""
        more = len(wrap(text, self.width)) - len(wrap(self.texts.get(key, ""), self.width))
        if fits := more <= max(self.free - keep, 0):
            self.texts[key] = text
            self.free -= more
        return fits

    def grow(self, wordings: Sequence[tuple[Hashable, Sequence[str]]], keep: int = 0) -> None:
        """Give the paragraphs their next longer wordings, all or none, to treat them alike."""
        for step in range(max((len(texts) for _, texts in wordings), default=0)):
            before = self.free, dict(self.texts)
            if not all(
                self.offer(key, texts[step], keep) for key, texts in wordings if texts[step:]
            ):
                self.free, self.texts = before
                return
