from cryptbench.course.draw import Draw
from cryptbench.course.lesson import Answer, Lesson, Values


def _values(draw: Draw) -> Values:
    record, restored, *others = draw.shuffled("records", range(512))[:5]
    return {
        "code": draw.number("code", 10**7, 10**8 - 1),
        "record": record,
        "field": draw.number("field", 0, 31),
        "restored": restored,
        "others": " ".join(map(str, others)),
    }


LESSON = Lesson(
    "modes",
    "Modes",
    45,
    _values,
    (
        Answer("code", "`picture show seized.img` needs no key. Give all eight digits."),
        Answer("record", "cmp counts bytes from 1, and records count from 0.", is_unique=False),
        Answer("field", "Take the offset within the record, and divide by 16.", is_unique=False),
        Answer(
            "restored",
            "Which record differs from Tuesday to Wednesday, and not to Thursday?",
            is_unique=False,
        ),
    ),
)
