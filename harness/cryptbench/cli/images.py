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

    recipe = recipes.recipe(image, Path.cwd())
    tools.install_for_machines()
    built = image_build.ensure(recipe)
    out.print(f"{built.disk}\n{built.digest}", soft_wrap=True)


def prepare(image: ImageName, folder: Annotated[Path, typer.Argument(help="To create.")]) -> None:
    """Make the base disk and the variables for `packer build`, and print that command."""
    from cryptbench.images import downloads, image_build, recipes
    from cryptbench.images.image import Image

    recipe = recipes.recipe(image, Path.cwd())
    if folder.exists() or folder.is_symlink() or not folder.absolute().parent.is_dir():
        raise InputError(f"Cannot create {folder}. Name a new folder in one that exists.")
    downloads.ensure(recipe.downloads)
    stages, kvm = image_build.prepare(recipe, Image(folder.absolute()))
    print(" &&\n".join(stage.script(kvm) for stage in stages))


def check(image: ImageName) -> None:
    """Verify all that can be verified without booting, and list the files that a build needs."""
    from cryptbench.host import tools
    from cryptbench.images import downloads, image_check, recipes

    recipe = recipes.recipe(image, Path.cwd())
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


def export(
    image: Annotated[str, typer.Argument(help="Its name, or the digest of one build.")],
    file: Annotated[Path, typer.Argument(help="To create.")],
) -> None:
    """Write an image to one file, which is also a Vagrant box."""
    from cryptbench.images import box, image_build, recipes
    from cryptbench.images.image import checksum

    if image.startswith("sha256:"):
        built = image_build.by_digest(image)
        if not built or built.base:
            raise InputError(f"No image in the cache has the digest {image} and its own kernel.")
        recipe = recipes.recipe(built.name, Path.cwd())
        recipe = recipe.pinned({recipe.key: recipes.Pin(image, "")})
    else:
        recipe = recipes.recipe(image, Path.cwd())
    box.require_shareable(recipe)
    if file.exists() or file.is_symlink() or not file.absolute().parent.is_dir():
        raise InputError(f"Cannot create {file}. Name a new file in a folder that exists.")
    box.pack(image_build.ensure(recipe), file, compress=True)
    out.print(f"{file}: SHA-256 {checksum(file)}", soft_wrap=True)


def import_(
    file: Annotated[Path, typer.Argument(help="An exported image, or a box.")],
    sha256: Annotated[str | None, typer.Option(help="The hash that `export` showed.")] = None,
    beside: Annotated[
        bool, typer.Option("--beside", help="Keep your build. Only `image_digests:` selects this.")
    ] = False,
) -> None:
    """Take an exported image in place of building it."""
    from cryptbench.images import box

    image = box.unpack(file, sha256, beside=beside)
    out.print(f"{image.disk}\n{image.digest}", soft_wrap=True)
