"""`cryptbench selftest` on a throwaway runner, where nobody confirms a hash. Usage: IMAGE FOLDER"""

import contextlib
import os
import sys

from cryptbench.images import downloads, recipes
from cryptbench.support.errors import CryptbenchError
from cryptbench_guest.session.registry import Registry


def accept_unpinned(recipe: recipes.ImageRecipe) -> None:
    """A published hash still has to match. The self-test reports what could not be fetched."""
    for download in map(downloads.declared().__getitem__, recipe.downloads):
        if not (download.sha256 or download.checksums):
            with contextlib.suppress(CryptbenchError):
                downloads.ensure([download.name])
            if download.file.exists():
                found = downloads.supply(download.name, download.file, None)
                print(f"{download.name}: SHA-256 {found}", flush=True)


def choice(recipe: recipes.ImageRecipe) -> list[str]:
    """On Windows `boot` rewrites the whole system disk, for which a runner has no room."""
    names = Registry().declared["windows"] if recipe.windows else {}
    return [f"--only={name}" for name in names if name != "boot"]


if __name__ == "__main__":
    image, folder = sys.argv[1:]
    accept_unpinned(recipes.recipe(image))
    command = ["-m", "cryptbench", "selftest", image, "-o", folder, *choice(recipes.recipe(image))]
    os.execv(sys.executable, [sys.executable, *command])
