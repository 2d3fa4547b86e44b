from cryptbench.course.draw import Draw
from cryptbench.course.lesson import Answer, Lesson, State, Values

GPU_KIB = 24 * 1024 * 1024


def _values(draw: Draw) -> Values:
    slot, weak_slot, argon_slot = draw.shuffled("slots", range(1, 8))[:3]
    memory = draw.number("memory", 4096, 8192)
    candidates = [draw.word(f"candidate/{number}") for number in range(24)]
    return {
        **{name: draw.word(name) for name in ("admin", "contractor", "secret", "rescued")},
        "slot": slot,
        "weak-slot": weak_slot,
        "argon-slot": argon_slot,
        "memory": memory,
        "candidates": " ".join(candidates),
        "weak": draw.choice("weak", candidates[8:]),
        "at-once": GPU_KIB // memory,
    }


LESSON = Lesson(
    "keys",
    "Keys",
    90,
    _values,
    (
        Answer(
            "slot",
            "With --verbose, `cryptsetup open` names the slot that a passphrase fits.",
            is_unique=False,
        ),
        Answer("weak", "Try each line of wordlist.txt on old-laptop.img."),
        Answer("at-once", "luksDump gives Argon2's memory in KiB. Round down.", is_unique=False),
        State("revoked", "The contractor's passphrase must fail, and the admin's must still work."),
        Answer("secret", "Open vault.img with --header contractor-copy.hdr, and read its start."),
        State("rekeyed", "Only `cryptsetup reencrypt` changes the volume key. Keep the data."),
        Answer("rescued", "Restore wrecked.hdr onto wrecked.img, and open it as the admin."),
    ),
)
