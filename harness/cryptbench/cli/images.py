"""`cryptbench image`."""

from pathlib import Path
from typing import Annotated

import typer

from cryptbench.cli.arguments import ImageName
from cryptbench.cli.tables import print_table
from cryptbench.support.console import out
from cryptbench.support.errors import InputError


def build(image: ImageName) -> None:
    """Build a golden image, unless the cache has it."""
    from cryptbench.host import tools
    from cryptbench.images import image_build, recipes

    recipe = recipes.recipe(image)
    tools.install_for_machines()
    built = image_build.ensure(recipe)
    out.print(f"{built.disk}\n{built.digest}", soft_wrap=True)


def check(image: ImageName) -> None:
    """Verify all that can be verified without booting, and list the files that a build needs."""
    from cryptbench.host import tools
    from cryptbench.images import downloads, image_check, recipes

    recipe = recipes.recipe(image)
    tools.install_missing()
    for passed in image_check.check(recipe):
        out.print(f"{image}: {passed}.", soft_wrap=True)

    rows = {name: downloads.declared()[name].state for name in recipe.downloads}
    for name in recipe.windows.optional_payload if recipe.windows else ():
        rows.setdefault(name, f"optional. {downloads.declared()[name].advice}")
    if rows:
        out.print()
        print_table(["file", "state"], rows.items())


def supply(
    name: Annotated[str, typer.Argument(help="A file's name, as `image check` lists it.")],
    file: Annotated[Path | None, typer.Argument(help="Yours. It is linked, not copied.")] = None,
    sha256: Annotated[str | None, typer.Option(help="The hash that it must have.")] = None,
) -> None:
    """Use your own file in place of a download, or confirm the hash of a cached one."""
    from cryptbench.images import downloads

    out.print(f"{name}: SHA-256 {downloads.supply(name, file, sha256)}", soft_wrap=True)


def export(image: ImageName, file: Annotated[Path, typer.Argument(help="To create.")]) -> None:
    """Write an image to one file, which is also a Vagrant box."""
    from cryptbench.images import box, image_build, recipes

    recipe = recipes.recipe(image)
    box.require_shareable(recipe)
    if file.exists() or file.is_symlink() or not file.absolute().parent.is_dir():
        raise InputError(f"Cannot create {file}. Name a new file in a folder that exists.")
    box.pack(image_build.ensure(recipe), file, compress=True)
    out.print(f"{file}: SHA-256 {box.checksum(file)}", soft_wrap=True)


def import_(
    file: Annotated[Path, typer.Argument(help="An exported image, or a box.")],
    sha256: Annotated[str | None, typer.Option(help="The hash that `export` showed.")] = None,
) -> None:
    """Take an exported image in place of building it."""
    from cryptbench.images import box

    image = box.unpack(file, sha256)
    out.print(f"{image.disk}\n{image.digest}", soft_wrap=True)
