"""Options that several commands take."""

from pathlib import Path
from typing import Any

import click

from .base import PATH, Function

front_end_option = click.option(
    "--front-end",
    type=click.Choice(["neural", "classic"]),
    help="How faces are found and compared. The default is neural wherever its files can be had.",
)


def seeing_options(command: Function) -> Function:
    """For `run` and `look`. Pass their values to `seeing_settings`."""
    theory = click.option("--theory", type=PATH, metavar="FILE", help="Name shapes with this theory.")
    no_faces = click.option("--no-faces", is_flag=True, help="Look for shapes alone.")
    no_shapes = click.option("--no-shapes", is_flag=True, help="Look for faces alone.")
    return theory(no_faces(no_shapes(front_end_option(command))))


def seeing_settings(
    theory: Path | None, no_faces: bool, no_shapes: bool, front_end: str | None
) -> dict[str, Any]:
    """Those options as keys of the configuration."""
    return {
        "theory": theory,
        "shapes": {"enabled": False if no_shapes else None},
        "faces": {"enabled": False if no_faces else None, "front_end": front_end},
    }
