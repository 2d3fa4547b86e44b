"""A student's written answers. Joining two versions drops no line of either."""

EARLIER = "[Only in earlier versions of these notes]"


def current(notes: str) -> str:
    """What the student's file last held."""
    return notes.partition(EARLIER)[0].rstrip()


def joined(earlier: str, later: str) -> str:
    """The later text, then under a heading the lines that it no longer has."""
    text = current(later) or current(earlier)
    dropped = missing(f"{earlier}\n{later}", text)
    return "\n".join([text, "", EARLIER, *dropped]).lstrip("\n") if dropped else text


def missing(notes: str, among: str) -> list[str]:
    """The lines of `notes` that `among` lacks, each once."""
    seen = {"", EARLIER, *map(str.strip, among.splitlines())}
    found = {line.strip(): line for line in notes.splitlines() if line.strip() not in seen}
    return list(found.values())
