"""As much of the answer as prints on one page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cryptbench.report import figures, words
from cryptbench.report.answer import Answer
from cryptbench.report.blocks import Chart
from cryptbench.report.conditions import EXTENDED
from cryptbench.report.costs import Cost
from cryptbench.report.fitting import Space, cut
from cryptbench.report.run import Run

# Lines and their letters, at the sizes that report.css prints. The picture takes what is left.
MOST_COSTS = 6
COST_LINES, WIDE = 9, 96  # more lines only where the shortest wordings need them
LIMIT_LINES, NARROW = 12, 52


@dataclass(frozen=True)
class FirstPage:
    description: str
    costs: Sequence[tuple[Cost, str, str]]  # each with its subject and its text, as they fit
    best: str
    picture: Chart | None
    conditions: Mapping[str, str]
    cautions: Sequence[str]
    is_whole: bool  # nothing of the answer was left out


def first_page(run: Run, answer: Answer) -> FirstPage:
    shown = answer.gravest(MOST_COSTS)
    subjects = [words.printable(words.shorten(cost.subject, 60)) for cost in shown]
    space = Space(2 * MOST_COSTS, WIDE)
    keep = 2 * MOST_COSTS - COST_LINES
    # The standing's room is kept in front of each.
    leads = [f"{s}: {'#' * 14 * bool(c.standing)}" for s, c in zip(subjects, shown, strict=True)]
    for n, cost in enumerate(shown):
        space.offer(n, cut(leads[n] + cost.wordings[0], WIDE, 2))
    space.grow(
        [(n, [leads[n] + text for text in cost.wordings]) for n, cost in enumerate(shown)], keep
    )
    texts = [space.texts[n][len(lead) :] for n, lead in enumerate(leads)]
    best = " ".join(answer.best)
    best = best if space.offer("best", best, keep - 1) else ""

    cautions = _cautions(answer)
    conditions = {
        name: cut(text, NARROW - 12, 5 if EXTENDED in text else 3)
        for name, text in answer.conditions.items()
    }
    in_full = [cost.wordings[-1] for cost in answer.costs], " ".join(answer.best), answer.cautions
    is_whole = (texts, best, cautions) == in_full
    return FirstPage(
        description=cut(run.manifest.description, WIDE, 2),
        costs=list(zip(shown, subjects, texts, strict=True)),
        best=best,
        picture=figures.cost_chart(run, shown),
        conditions=conditions,
        cautions=cautions,
        is_whole=is_whole,
    )


def _cautions(answer: Answer) -> list[str]:
    space = Space(LIMIT_LINES, NARROW)
    for text in answer.limits:
        space.offer(text, text)
    space.free = max(space.free, 3)  # the gravest caution is never left out
    kept = []
    for number, caution in enumerate(answer.cautions):
        if not space.offer(number, cut(caution, NARROW, 3)):
            break
        kept.append(number)
    for number in kept:
        space.offer(number, answer.cautions[number])
    return [space.texts[number] for number in kept]
