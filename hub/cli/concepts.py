"""`foveal-hub concepts`, `mark` and `learn`."""

import sys
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...device.cli.base import PATH, common_options, json_option, print_json
from ...engine.errors import FovealError
from .calling import ALL, hub_at, pause, print_rows

if TYPE_CHECKING:
    from ...device.system.control import Caller

UPLOADS = 64  # in one order


def _cells(concept: dict[str, Any]) -> dict[str, object]:
    accuracy = concept["accuracy"]
    shown = {"concept": concept["name"], **{key: concept[key] for key in ("yes", "no", "state")}}
    return shown | {"right": None if accuracy is None else f"{accuracy:.0%}"}


def _show(concept: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(concept)
        return
    print_rows([concept], False, _cells, "")
    for text in filter(None, [concept["error"], concept["words"], concept["prolog"], *concept["notes"]]):
        click.echo(f"\n{text.rstrip()}")


@click.command(short_help="List the concepts that the hub was taught.")
@click.argument("name", required=False)
@click.option("--remove", is_flag=True, help="Drop NAME and its examples.")
@click.option("--theory", is_flag=True, help="Print the whole theory instead, as `--theory` takes it.")
@json_option
@common_options
def concepts(name: str | None, remove: bool, theory: bool, as_json: bool, **where: Any) -> None:
    """List the concepts that have examples. With NAME, show its rule."""
    if remove and name is None:
        raise click.UsageError("Say which concept to remove.")
    with hub_at(**where) as call:
        if remove:
            call("concepts.remove", concept=name)
        if theory:
            text = call("concepts.theory")
            print_json({"theory": text}) if as_json else click.echo(text, nl=False)
        elif name is None or remove:
            print_rows(call("concepts.list", most=ALL), as_json, _cells, "No concept has examples yet.")
        else:
            _show(call("concepts.get", concept=name), as_json)


@click.command(short_help="Make a snapshot, or shapes in it, examples of a concept.")
@click.argument("concept")
@click.argument("picture")
@click.argument("shapes", nargs=-1, metavar="[SHAPE]...")
@click.option("--no", is_flag=True, help="They are not the concept.")
@click.option("--clear", is_flag=True, help="Take the marks back.")
@common_options
def mark(concept: str, picture: str, shapes: tuple[str, ...], no: bool, clear: bool, **where: Any) -> None:
    """Mark each SHAPE of PICTURE, or else the whole of it, by the ids that `snapshot` gives."""
    with hub_at(**where) as call:
        for shape in shapes or (None,):
            call(
                "concepts.mark", concept=concept, picture=picture, shape=shape, yes=None if clear else not no
            )
        _show(call("concepts.get", concept=concept, most=0), False)


def _upload(
    call: "Caller[Any]", concept: str, paths: tuple[Path, ...], yes: bool, failed: list[Path]
) -> None:
    from ...device.images import list_images, printable
    from ...device.images.batch import map_images
    from ..teaching.concepts import parsed
    from ..teaching.pictures import upload_of

    theory = parsed(call("concepts.theory"))
    read = map_images(
        list_images(paths), lambda path, image: upload_of(image, printable(path.name), theory), failed
    )
    while uploads := [upload for _, upload in islice(read, UPLOADS)]:
        call("concepts.mark_uploads", concept=concept, uploads=uploads, yes=yes)


@click.command(short_help="Learn a concept from its examples.")
@click.argument("concept")
@click.option("--yes", multiple=True, type=PATH, metavar="DIR", help="More pictures that show it.")
@click.option("--no", multiple=True, type=PATH, metavar="DIR", help="More pictures that do not.")
@click.option(
    "--seconds",
    type=click.FloatRange(0, 3600, min_open=True),
    default=30,
    show_default=True,
    help="The longest to search.",
)
@json_option
@common_options
def learn(
    concept: str, yes: tuple[Path, ...], no: tuple[Path, ...], seconds: float, as_json: bool, **where: Any
) -> None:
    """Learn CONCEPT from all that was marked, and add it to the theory that the next bundle carries."""
    failed: list[Path] = []
    with hub_at(**where, may_be_new=bool(yes and no)) as call:
        for paths, answer in ((yes, True), (no, False)):
            if paths:
                _upload(call, concept, paths, answer, failed)
        call("concepts.learn", concept=concept, seconds=seconds)
        while call("concepts.get", concept=concept, most=0)["state"] == "learning":
            pause(call)
        result = call("concepts.get", concept=concept)
    if result["error"]:
        raise FovealError(result["error"])
    _show(result, as_json)
    if failed:
        sys.exit(1)
