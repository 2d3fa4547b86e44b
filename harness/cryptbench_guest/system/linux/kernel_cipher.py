"""The kernel's ciphers, applied to bytes in memory through an AF_ALG socket."""

from __future__ import annotations

import socket
from typing import Sequence


class KernelCipher:
    """`name` is an algorithm's, such as "xts(aes)", or a driver's. The IV is zero."""

    def __init__(self, name: str, key: bytes, iv_size: int = 16) -> None:
        with socket.socket(socket.AF_ALG, socket.SOCK_SEQPACKET) as listener:
            listener.bind(("skcipher", name))
            if key:
                listener.setsockopt(socket.SOL_ALG, socket.ALG_SET_KEY, key)
            self._socket = listener.accept()[0]
        self._iv = bytes(iv_size)

    def apply(self, operation: int, block: bytes) -> bytes:
        self._socket.sendmsg_afalg([block], op=operation, iv=self._iv)
        return self._socket.recv(len(block))

    def close(self) -> None:
        self._socket.close()


def encrypt(cascade: Sequence[KernelCipher], block: bytes) -> bytes:
    for cipher in cascade:
        block = cipher.apply(socket.ALG_OP_ENCRYPT, block)
    return block


def decrypt(cascade: Sequence[KernelCipher], block: bytes) -> bytes:
    for cipher in reversed(cascade):
        block = cipher.apply(socket.ALG_OP_DECRYPT, block)
    return block
