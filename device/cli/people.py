"""`foveal people`, and the commands that correct labels."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...engine.errors import FovealError
from .base import PATH, common_options, json_option, print_json
from .labelling import label_commands

if TYPE_CHECKING:
    from ..system.control import Caller


def state_of(config: Path | None, state: Path | None) -> Path:
    from ..config import load_config
    from ..store.location import find_state

    return find_state(load_config(config, state).state)


@click.command(short_help="List the people who are known.")
@json_option
@common_options
def people(as_json: bool, config: Path | None, state: Path | None) -> None:
    """List the people who are known, with how many labelled faces each has and when they were last seen."""
    from ..store.camera_store import reading
    from ..wording import plural, when

    with reading(folder := state_of(config, state)) as (_, labels):
        known = [(person, labels.faces.last_seen(person.aliases)) for person in labels.roster.people()]
    for person, last_seen in known:
        if as_json:
            print_json(
                {"name": person.name, "id": person.id, "faces": len(person.faces), "last_seen": last_seen}
            )
        else:
            seen = f", last seen {when(last_seen)}" if last_seen else ""
            click.echo(f"{person.name}  ({plural(len(person.faces), 'face')}{seen})")
    if not (known or as_json):
        click.echo(f"Nobody is known yet in {folder}.")


@click.command(short_help="List recent sightings, to label them.")
@click.option("--most", type=click.IntRange(1), default=20, show_default=True, help="How many to list.")
@click.option("--crops", type=PATH, metavar="DIR", help="Save each face there as ID.jpg.")
@json_option
@common_options
def sightings(most: int, crops: Path | None, as_json: bool, config: Path | None, state: Path | None) -> None:
    """List the latest sightings that have no label, with who each is taken for."""
    from ..store.camera_store import reading
    from ..wording import when

    with reading(folder := state_of(config, state)) as (_, labels):
        faces = labels.faces
        latest = faces.unlabelled(most)
        if not (latest or as_json):
            click.echo(f"No sighting is waiting for a label in {folder}.")
        for face in latest:
            name, seen = labels.roster.name_of(faces.taken_for(face)), faces.seen(face)
            if crops and (crop := faces.crop(face)):
                crops.mkdir(parents=True, exist_ok=True)
                (crops / f"{face}.jpg").write_bytes(crop)
            if as_json:
                print_json({"id": face, "name": name, "time": seen})
            else:
                click.echo(f"{face}  {when(seen) if seen else 'a photo':16}  {name or 'unknown'}")


@click.command(short_help="Show why a sighting has its name.")
@click.argument("sighting")
@common_options
def why(sighting: str, config: Path | None, state: Path | None) -> None:
    """Show the rules and labelled faces that weighed most for a SIGHTING of the running camera."""
    from ..system.control import NotRunningError, call_running

    folder = state_of(config, state)
    try:
        click.echo("\n".join(call_running(folder, "camera.why", sighting=sighting)))
    except NotRunningError:
        raise FovealError(f"No camera is running on {folder}. For a photo: foveal look --why") from None


def _camera_at(config: Path | None, state: Path | None) -> "Caller[Any]":
    from ..store.camera_store import camera_at

    if not (folder := state_of(config, state)).is_dir():
        raise FovealError(f"There is no state in {folder}: no camera has run there, and nobody is enrolled.")
    return camera_at(folder)


label, rename, merge, undo, forget = label_commands(_camera_at)
