"""Converts a TrueCrypt volume's headers to VeraCrypt's, after VeraCrypt's format specification.

tcplay can write those too, but it knows no PIM, and the standard cost is minutes without KVM.
"""

from __future__ import annotations

import hashlib
import os
import struct
import zlib
from contextlib import ExitStack, closing
from pathlib import Path

from cryptbench_guest.errors import TrialError
from cryptbench_guest.options import KIB
from cryptbench_guest.system.linux import devices, kernel_cipher
from cryptbench_guest.system.linux.kernel_cipher import KernelCipher

_SIZE, _SALT, _KEY = 512, 64, 32
_BACKUP_FROM_END = 128 * KIB
_TRUECRYPT_ITERATIONS = 1000
# The signature, the header's version, and the oldest program that can open it.
_IDENTITY = struct.pack(">4sHH", b"VERA", 5, 0x010B)
_CHECKSUM_AT = 188  # counted from the signature; it covers all that precedes it


def convert(device: Path, cipher: str, passphrase: str, pim: int) -> None:
    with devices.opened(device, os.O_RDWR) as descriptor, ExitStack() as stack:

        def cascade(salt: bytes, iterations: int) -> list[KernelCipher]:
            names = cipher.split("-")[::-1]
            length = 2 * _KEY * len(names)
            derived = hashlib.pbkdf2_hmac("sha512", passphrase.encode(), salt, iterations, length)
            # First each cipher's key, then each one's second key for XTS.
            keys = [derived[start : start + _KEY] for start in range(0, length, _KEY)]
            return [
                stack.enter_context(closing(KernelCipher(f"xts({name})", first + second)))
                for name, first, second in zip(names, keys, keys[len(names) :])
            ]

        for offset in (0, devices.size(device) - _BACKUP_FROM_END):
            stored = os.pread(descriptor, _SIZE, offset)
            salt, sealed = stored[:_SALT], stored[_SALT:]
            fields = _renamed(kernel_cipher.decrypt(cascade(salt, _TRUECRYPT_ITERATIONS), sealed))
            sealed = kernel_cipher.encrypt(cascade(salt, 15_000 + 1000 * pim), fields)
            os.pwrite(descriptor, sealed, offset + _SALT)
        os.fsync(descriptor)


def _renamed(fields: bytes) -> bytes:
    if not fields.startswith(b"TRUE"):
        raise TrialError("tcplay's header did not decrypt to a TrueCrypt header")
    start = _IDENTITY + fields[len(_IDENTITY) : _CHECKSUM_AT]
    return start + struct.pack(">I", zlib.crc32(start)) + fields[_CHECKSUM_AT + 4 :]
