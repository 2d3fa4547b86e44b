"""Writes the header of a TrueCrypt or VeraCrypt volume, by their Volume Format Specification.

On Windows neither program creates a volume on a partition without a person at its wizard.
"""

from __future__ import annotations

import hashlib
import os
import struct
import zlib
from typing import BinaryIO, NamedTuple

from cryptbench_guest.options import KIB
from cryptbench_guest.volumes.formats import block_ciphers

AREA = 128 * KIB  # at the start of the volume, and again at its end as a backup


class Format(NamedTuple):
    magic: bytes
    oldest_program: int
    iterations: int  # of PBKDF2 with SHA-512


TRUECRYPT = Format(b"TRUE", 0x0700, 1000)


def veracrypt(pim: int) -> Format:
    return Format(b"VERA", 0x010B, 15_000 + 1000 * pim)


def write(
    volume: BinaryIO, size: int, sector_size: int, format: Format, cipher: str, passphrase: str
) -> None:
    keys, data_size = os.urandom(256), size - 2 * AREA
    fields = struct.pack(
        ">4sHHI16xQQQQII120x",
        *(format.magic, 5, format.oldest_program, zlib.crc32(keys)),
        *(0, data_size, AREA, data_size, 0, sector_size),  # no hidden volume, and no flags
    )
    header = fields + struct.pack(">I", zlib.crc32(fields)) + keys
    for offset in (0, size - AREA):
        sealed = _seal(header, format, cipher, passphrase)
        volume.seek(offset)
        volume.write(sealed + os.urandom(AREA - len(sealed)))


def _seal(header: bytes, format: Format, cipher: str, passphrase: str) -> bytes:
    salt = os.urandom(64)
    names = cipher.split("-")[::-1]  # a cascade's last cipher encrypts first
    key = hashlib.pbkdf2_hmac(
        "sha512", passphrase.encode(), salt, format.iterations, 64 * len(names)
    )
    parts = [key[start : start + 32] for start in range(0, len(key), 32)]
    for name, data_key, tweak_key in zip(names, parts, parts[len(names) :]):
        header = block_ciphers.xts(name, data_key, tweak_key, header)
    return salt + header
