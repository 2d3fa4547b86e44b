import hashlib

from cryptbench.course.draw import Draw
from cryptbench.course.lesson import Answer, Lesson, State, Values


def _pcr(*measured: str) -> str:
    """A SHA-256 register after files that each hold one of these lines."""
    register = bytes(32)
    for line in measured:
        digest = hashlib.sha256(f"{line}\n".encode()).digest()
        register = hashlib.sha256(register + digest).digest()
    return register.hex()


def _values(draw: Draw) -> Values:
    names = ("loader", "kernel", "update", "recovery", "secret", "inherited")
    words = {name: draw.word(name) for name in names}
    return {
        **words,
        "pcr": _pcr(words["loader"], words["update"]),
        "old-kernel": draw.number("old-kernel", 1, 5),
    }


LESSON = Lesson(
    "tpm",
    "The TPM",
    60,
    _values,
    (
        State("enrolled", "laptop.img needs a TPM token that is bound to PCR 16."),
        Answer("pcr", "Give PCR 16 after the loader and the new kernel: 64 digits, without 0x."),
        Answer("secret", "Open laptop.img with recovery.txt, and read its first line."),
        State("resealed", "Wipe the old TPM slot, and enrol while the new kernel is measured."),
        Answer("inherited", "Boot each kernel in old-kernels/ until the TPM opens found.img."),
    ),
)
