from cryptbench.course.draw import Draw
from cryptbench.course.lesson import Answer, Lesson, State, Values


def _values(draw: Draw) -> Values:
    return {
        "payee": draw.number("payee", 100_000, 499_999),
        "yours": draw.number("yours", 500_000, 999_999),
        "cbc-blocks": 2,
        "xts-blocks": 1,
        "damaged": draw.number("damaged", 16, 1000),
    }


LESSON = Lesson(
    "integrity",
    "Integrity",
    60,
    _values,
    (
        Answer(
            "cbc-blocks",
            "Count the lines that changed at all, even by one character.",
            is_unique=False,
        ),
        Answer("xts-blocks", "Count the lines that changed at all.", is_unique=False),
        State("forged", "Account digits start at byte 42. Flip the bytes 16 before them."),
        State("replayed", "Copy sector 1 of xts-last-week.img over sector 1 of xts.img."),
        Answer(
            "damaged", "Read single sectors with iflag=direct, until one fails.", is_unique=False
        ),
    ),
)
