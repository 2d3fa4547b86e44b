"""A student's written answers. Joining two versions drops no line of either."""

EARLIER = "[Only in earlier versions of these notes]"


def current(notes: str) -> str:
    """What the student's file last held."""
    return notes.partition(EARLIER)[0].rstrip()


def joined(earlier: str, later: str) -> str:
    """The later text, then under a heading the lines that it no longer has."""
    text = current(later) or current(earlier)
    seen = {"", EARLIER, *map(str.strip, text.splitlines())}
    dropped = []
    for line in f"{earlier}\n{later}".splitlines():
        if line.strip() not in seen:
            seen.add(line.strip())
            dropped.append(line)
    return "\n".join([text, "", EARLIER, *dropped]).lstrip("\n") if dropped else text
