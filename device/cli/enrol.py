"""The `enrol` command."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...engine.errors import FovealError
from .base import PATH, common_options
from .options import front_end_option

if TYPE_CHECKING:
    from collections.abc import Callable

    from ...engine.picture import Box
    from ..images.batch import FrontEnds
    from ..system.control import Caller

    Prepared = tuple[FrontEnds, Caller[Any]]


def _box(_context: click.Context, _option: click.Parameter, typed: str | None) -> "Box | None":
    if typed is None:
        return None
    try:
        x, y, width, height = (round(float(part)) for part in typed.strip("[]() ").split(","))
    except (ValueError, OverflowError):
        raise click.BadParameter("write it as X,Y,WIDTH,HEIGHT in pixels.") from None
    if width <= 0 or height <= 0:
        raise click.BadParameter("its width and height must be above zero.")
    return x, y, width, height


def _albums(name: str, photos: tuple[Path, ...]) -> tuple[dict[Path, str], list[str]]:
    """Whose each photo is, and why anything was left out."""
    from ..images import SUFFIXES, list_images
    from ..labels.names import tidy_name

    if Path(name).suffix.lower() in SUFFIXES and os.path.lexists(name):
        raise click.UsageError(f"{name} is a photo. Give the person's name first.")
    if photos and not photos[0].suffix and not os.path.lexists(photos[0]):
        raise FovealError(
            f'There is no folder {photos[0]}. If the name is "{name} {photos[0]}", put it in quotes.'
        )
    if photos:
        return dict.fromkeys(list_images(photos), tidy_name(name)), []
    if not Path(name).is_dir():
        raise click.UsageError("Give a NAME and photos, or one folder with a subfolder a person.")
    folders = [
        f for f in sorted(Path(name).iterdir()) if f.is_dir() and not f.name.startswith((".", "__", "@"))
    ]
    if not folders:
        raise FovealError(f"{name} has no subfolders. For one person, run: foveal enrol NAME {name}")
    owners: dict[Path, str] = {}
    loose = [f for f in sorted(Path(name).iterdir()) if f.suffix.lower() in SUFFIXES and f.name[0] != "."]
    skipped = [f"{photo}: it is in nobody's subfolder" for photo in loose]
    for folder in folders:
        try:
            owners |= dict.fromkeys(list_images([folder]), tidy_name(folder.name))
        except FovealError as error:
            skipped.append(str(error))
    return owners, skipped


def enrol_command(prepare: "Callable[[Path | None, Path | None, str | None], Prepared]") -> click.Command:
    """`enrol`, for a camera or the hub. `prepare` takes the values of --config, --state and --front-end."""

    @click.command(short_help="Teach it a person from photos.")
    @click.argument("name")
    @click.argument("photos", nargs=-1, type=PATH, metavar="PHOTO...")
    @click.option("--box", callback=_box, metavar="X,Y,W,H", help="Which face, in a photo that has several.")
    @front_end_option
    @common_options
    def enrol(name: str, photos: tuple[Path, ...], box: "Box | None", **options: Any) -> None:
        """Label each PHOTO, or each in a folder, as NAME.

        Given only a folder, it enrols one person for each subfolder, under the subfolder's name. A photo with
        no face, several faces or a poor one is reported and skipped, and the exit status is then 1.
        """
        owners, skipped = _albums(name, photos)
        for reason in skipped:
            click.echo(reason, err=True)
        prepared = prepare(options["config"], options["state"], options["front_end"])
        if not _enrol_all(owners, box, *prepared) or skipped:
            sys.exit(1)

    return enrol


def _enrol_all(
    owners: dict[Path, str], box: "Box | None", front_ends: "FrontEnds", call: "Caller[Any]"
) -> bool:
    """Whether every photo could be used."""
    from ...engine.faces import keepsake_of
    from ...engine.faces.values import Keepsake
    from ..images.batch import map_images
    from ..labels.operations import MAX_FACES
    from ..wording import plural

    failed: list[Path] = []
    albums: dict[str, list[Keepsake]] = {}
    for path, kept in map_images(
        list(owners), lambda _, photo: keepsake_of(front_ends.mine(), photo, box), failed
    ):
        albums.setdefault(owners[path], []).append(kept)
    with call:
        for person, album in albums.items():
            for start in range(0, len(album), MAX_FACES):
                photos = album[start : start + MAX_FACES]
                label, others = call("labelling.enrol", name=person, photos=photos, front_end=front_ends.name)
                click.echo(f"Enrolled {person} from {plural(len(photos), 'photo')}, as label {label}.")
                for other in others:
                    advice = "Merge the two, or undo the label that is wrong."
                    click.echo(f"One of those photos is enrolled as {other} too. {advice}", err=True)
    return bool(albums) and not failed


def _on_camera(config: Path | None, state: Path | None, front_end: str | None) -> "Prepared":
    from ..config import load_config
    from ..images.batch import FrontEnds
    from ..store.camera_store import camera_at
    from ..store.location import find_state
    from ..updates.installed import installed_profile

    settings = load_config(config, state, faces={"front_end": front_end})
    folder, profile = find_state(settings.state), installed_profile(settings)
    return FrontEnds(profile.faces.front_end, profile.model_folders), camera_at(folder)


enrol = enrol_command(_on_camera)
