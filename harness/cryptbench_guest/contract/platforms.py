"""The families of guest system. What Windows does its own way lies in windows/."""

import sys
from typing import Literal, Tuple

Platform = Literal["linux", "windows"]
Platforms = Tuple[Platform, ...]

ALL: Platforms = ("linux", "windows")
HERE: Platform = "windows" if sys.platform == "win32" else "linux"
