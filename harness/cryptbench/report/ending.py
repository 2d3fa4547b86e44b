"""The lines that end a run in the terminal."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.text import Text

from cryptbench.report import words
from cryptbench.report.answer import STANDINGS, Answer, next_commands, path_word
from cryptbench.report.costs import Cost
from cryptbench.report.fitting import INDENT, Space, cut, wrap
from cryptbench.report.run import Run
from cryptbench.results.folder import ResultsFolder
from cryptbench.support.console import out

LINES, COLUMNS = 12, 80
LONGEST_SUBJECT = 60
FEWEST_BESIDE_TWO_COMMANDS = 5  # lines for the costs and the cautions


def print_ending(run: Run, answer: Answer, folder: ResultsFolder) -> None:
    lines = [Text(line) for line in ending(run, answer, folder)]
    lines[0].stylize("bold")
    for line in lines:
        line.highlight_words([STANDINGS["over"]], "red")
        line.highlight_words([STANDINGS["within"]], "green")
        out.print(line, soft_wrap=True)


def ending(run: Run, answer: Answer, folder: ResultsFolder) -> list[str]:
    """Only a path that is longer than a line goes past its end, since it must stay whole."""
    top = [_outline(run.manifest.name, answer.outline)]
    facts = [cut(text, COLUMNS) for text in (*answer.tallies, *answer.clock)]
    report = words.printable(path_word(folder.report_file))
    bottom = [labelled if cell_len(labelled := f"Report: {report}") <= COLUMNS else report]
    space = Space(LINES - len(top + facts + bottom) - bool(answer.costs), COLUMNS)
    for number, command in enumerate(next_commands(run, folder)):
        lines = list(_continued(["Next:", *map(words.printable, command)]))
        if not number or space.free - len(lines) >= FEWEST_BESIDE_TWO_COMMANDS:
            bottom += lines
            space.free -= len(lines)

    shown = _place_costs(space, answer, keep=2 if answer.cautions else 0)
    cautions = answer.cautions[:3]
    if cautions and not space.offer(0, cut(cautions[0], COLUMNS, 2)):
        space.offer(0, cut(cautions[0], COLUMNS))
    longer = [(cost.subject, _wordings(cost)[1:]) for cost in shown]
    space.grow([(key, texts[:1]) for key, texts in longer], keep=2 * bool(cautions[1:]))
    for number, caution in enumerate(cautions):
        if not any(space.offer(number, cut(caution, COLUMNS, lines)) for lines in (3, 2, 1)):
            break
    if untold := len(answer.cautions) - sum(n in space.texts for n in range(len(cautions))):
        pointer = f"{bottom[0]} ({words.counted(untold, 'more caution')})"
        bottom[0] = pointer if cell_len(pointer) <= COLUMNS else bottom[0]
    space.grow(longer)
    if len(answer.best) == 1:
        space.offer("best", answer.best[0])

    def placed(*keys: object) -> list[str]:
        return [line for key in keys for line in wrap(space.texts.get(key, ""), COLUMNS)]

    heading = [cut(f"{answer.heading(len(shown))}:", COLUMNS)] if shown else []
    costs = placed(*(cost.subject for cost in shown), "best")
    return [*top, *heading, *costs, *facts, *placed(*range(len(cautions))), *bottom]


def _place_costs(space: Space, answer: Answer, keep: int) -> list[Cost]:
    """As many as have room for their shortest wording."""
    for count in range(min(len(answer.costs), space.free), 0, -1):
        chosen = answer.gravest(count)
        texts = [cut(_wordings(cost)[0], COLUMNS, 2) for cost in chosen]
        needed = sum(len(wrap(text, COLUMNS)) for text in texts)
        # The cautions give up a line before a scheme is left out.
        spared = 0 if count == 1 else min(keep, 1) if count == len(answer.costs) else keep
        if needed <= space.free - spared:
            for cost, text in zip(chosen, texts, strict=True):
                space.offer(cost.subject, text)
            return chosen
    return []


def _wordings(cost: Cost) -> list[str]:
    standing = f" ({STANDINGS[cost.standing]})" if cost.standing else ""
    subject = words.shorten(cost.subject, LONGEST_SUBJECT)
    return [f"{words.printable(subject)}{standing}: {text}" for text in cost.wordings]


def _outline(name: str, parts: Sequence[str]) -> str:
    line = words.shorten(name, 30) + ":"
    for part in parts:
        if cell_len(longer := f"{line} {part},") <= COLUMNS + 1:
            line = longer
    return words.printable(line[:-1])


def _continued(parts: Sequence[str]) -> Iterator[str]:
    """A command on as few lines as it can be, joined as a shell joins them."""
    line = parts[0]
    for number, part in enumerate(parts[1:], start=2):
        room = COLUMNS if number == len(parts) else COLUMNS - 2
        if cell_len(f"{line} {part}") > room and cell_len(line) <= COLUMNS - 2:
            yield f"{line} \\"
            line = INDENT + part
        else:
            line += f" {part}"
    yield line
