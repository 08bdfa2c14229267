"""The commands that change labels, which a camera and the hub both offer."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .base import Function, common_options

if TYPE_CHECKING:
    from ..system.control import Caller


def verdict_options(command: Function) -> Function:
    """What can be said of a face. Pass their values to `verdict`."""
    name = click.option("--name", metavar="NAME", help="It is this person.")
    other = click.option(
        "--not", "other", metavar="NAME", help="It is not this person, on later visits either."
    )
    not_a_face = click.option(
        "--not-a-face", is_flag=True, help="It is no face. Its like is not reported again."
    )
    ignore = click.option("--ignore", is_flag=True, help="It stays unknown, and nobody is asked about it.")
    return name(other(not_a_face(ignore(command))))


def verdict(name: str | None, other: str | None, not_a_face: bool, ignore: bool) -> dict[str, str | None]:
    """Those options as the `op` and `name` of a label message."""
    choices = {"name": name is not None, "not": other is not None, "not_face": not_a_face, "ignore": ignore}
    if len(chosen := [op for op, given in choices.items() if given]) != 1:
        raise click.UsageError("Give one of --name, --not, --not-a-face and --ignore.")
    return {"op": chosen[0], "name": other if name is None else name}


def label_commands(
    writer_at: "Callable[[Path | None, Path | None], Caller[Any]]",
) -> tuple[click.Command, ...]:
    """`label`, `rename`, `merge`, `undo` and `forget`, for the writer that --config and --state mean."""

    def submit(config: Path | None, state: Path | None, **keys: Any) -> str:
        with writer_at(config, state) as call:
            return str(call("labelling.label", **keys))

    @click.command(short_help="Say who a sighting is, or is not.")
    @click.argument("sightings", nargs=-1, required=True, metavar="SIGHTING...")
    @verdict_options
    @common_options
    def label(sightings: tuple[str, ...], config: Path | None, state: Path | None, **said: Any) -> None:
        """Label one or more sightings, by the ids that events and listings give."""
        click.echo(f"Saved as label {submit(config=config, state=state, id=sightings, **verdict(**said))}.")

    @click.command(short_help="Change a person's name.")
    @click.argument("name")
    @click.argument("new_name")
    @common_options
    def rename(name: str, new_name: str, **where: Any) -> None:
        """Give the person called NAME the name NEW_NAME."""
        click.echo(f"Renamed, as label {submit(op='rename', name=name, to=new_name, **where)}.")

    @click.command(short_help="Make two people one.")
    @click.argument("name")
    @click.argument("into")
    @common_options
    def merge(name: str, into: str, **where: Any) -> None:
        """Say that NAME and INTO are one person, who keeps the name INTO."""
        click.echo(f"Merged, as label {submit(op='merge', name=name, to=into, **where)}.")

    @click.command(short_help="Take a label back.")
    @click.argument("label", required=False)
    @common_options
    def undo(label: str | None, **where: Any) -> None:
        """Take back LABEL, or else the last label, rename or merge that was made here."""
        submit(op="undo", label=label, **where)
        click.echo("Undone.")

    @click.command(short_help="Erase a person for good.")
    @click.argument("name")
    @common_options
    def forget(name: str, **where: Any) -> None:
        """Erase NAME's crops, descriptions and name, here and across the fleet. This cannot be undone."""
        submit(op="forget", name=name, **where)
        click.echo("Forgotten.")

    return label, rename, merge, undo, forget
