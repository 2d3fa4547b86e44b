"""Installs one conda-forge package into a folder, without conda.

Run as a program, so that the solver's memory and threads end with it.
"""

import asyncio
import sys
import tempfile
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def install_package(spec: str, prefix: Path) -> None:
    with tempfile.TemporaryDirectory(dir=prefix.parent) as cache:
        records = await solve(
            ["conda-forge"],
            [spec],
            gateway=Gateway(cache_dir=Path(cache) / "index"),
            virtual_packages=VirtualPackage.detect(),
        )
        await install(records, prefix, cache_dir=Path(cache) / "packages", show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(install_package(sys.argv[1], Path(sys.argv[2])))
    except Exception as error:  # rattler's errors share no base class
        sys.exit(f"{error}\nCheck the network, or install the tool yourself and put it on PATH.")
