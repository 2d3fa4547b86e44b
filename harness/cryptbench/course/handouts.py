"""The students' pages, in a terminal or as one offline page. They link only to each other."""

import re
from pathlib import Path

from markdown_it import MarkdownIt
from rich.markdown import Markdown

from cryptbench.course.labs import LESSONS
from cryptbench.support import pages
from cryptbench.support.console import out

GUIDE = LESSONS[0].handout.with_name("guide.md")
_LINK = re.compile(r"\[([^]]*)\]\(([\w-]+)\.md\)")
_COMMANDS = re.compile(r"^```\w*\n(.*?)^```\n", re.MULTILINE | re.DOTALL)


def show(handout: Path) -> None:
    parts = _COMMANDS.split(_LINK.sub(r"\1", handout.read_text(encoding="utf-8")))
    for position, part in enumerate(parts):
        if position % 2:  # as they are, since a wrapped command cannot be pasted
            out.print(f"\n{part}", style="cyan", soft_wrap=True)
        else:
            out.print(Markdown(part), width=min(out.width, 100))


def page() -> bytes:
    markdown = MarkdownIt("js-default")
    handouts = {"Taking the labs": GUIDE} | {lesson.title: lesson.handout for lesson in LESSONS}
    sections = [
        (file.stem, title, markdown.render(_LINK.sub(r"[\1](#\2)", file.read_text("utf-8"))))
        for title, file in handouts.items()
    ]
    return pages.render(
        "cryptbench.course", "handouts.html", title="Labs on disk encryption", sections=sections
    )
