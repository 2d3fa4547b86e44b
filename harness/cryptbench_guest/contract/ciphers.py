"""The ciphers and modes of dm-crypt, as experiments and as the kernel name them."""

from __future__ import annotations

from dataclasses import dataclass

MODES = {"xts": "xts-plain64", "cbc-essiv": "cbc-essiv:sha256", "cbc-plain": "cbc-plain"}


@dataclass(frozen=True)
class Family:
    kernel_name: str
    modes: tuple[str, ...] = tuple(MODES)  # the first of each is the default
    key_bits: tuple[int, ...] = (256, 192, 128)
    own_mode: str = ""  # of a cipher that takes none of MODES


FAMILIES = {
    "aes": Family("aes"),
    "serpent": Family("serpent"),
    "twofish": Family("twofish"),
    "camellia": Family("camellia"),
    # XTS needs 128-bit blocks, and ESSIV a cipher that takes a 256-bit key.
    "blowfish": Family("blowfish", ("cbc-plain", "cbc-essiv")),
    "3des": Family("des3_ede", ("cbc-plain",), (168,)),
    "adiantum": Family("xchacha12,aes", (), (256,), "adiantum-plain64"),
    "null": Family("cipher_null", (), (), "ecb"),
}
