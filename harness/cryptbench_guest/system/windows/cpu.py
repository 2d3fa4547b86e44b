"""The processor's flags. Windows has no call that reports AES, so this asks the processor."""

from __future__ import annotations

import ctypes
import struct

from cryptbench_guest.system.windows import win32

# A function of a leaf and an address: cpuid; store ebx and ecx there.
_CPUID = bytes.fromhex("53 4989d0 89c8 31c9 0fa2 418918 41894804 5b c3")
_EXECUTABLE = 0x40
_EBX, _ECX = 0, 1
# Leaf, register and bit, under the names that Linux gives them.
_FLAGS = {
    "aes": (1, _ECX, 25),
    "vaes": (7, _ECX, 9),
    "pclmulqdq": (1, _ECX, 1),
    "vpclmulqdq": (7, _ECX, 10),
    "gfni": (7, _ECX, 8),
    "sha_ni": (7, _EBX, 29),
    "avx": (1, _ECX, 28),
    "avx2": (7, _EBX, 5),
    "avx512f": (7, _EBX, 16),
}


def flags() -> list[str]:
    code = ctypes.create_string_buffer(_CPUID)
    old_protection = ctypes.byref(ctypes.c_uint32())
    win32.call("VirtualProtect", code, ctypes.c_size_t(len(code)), _EXECUTABLE, old_protection)
    cpuid = ctypes.CFUNCTYPE(None, ctypes.c_uint32, ctypes.c_void_p)(ctypes.addressof(code))

    def is_set(leaf: int, register: int, bit: int) -> bool:
        answer = ctypes.create_string_buffer(8)
        cpuid(leaf, answer)
        return bool(struct.unpack("<2I", answer.raw)[register] >> bit & 1)

    return [name for name, place in _FLAGS.items() if is_set(*place)]
