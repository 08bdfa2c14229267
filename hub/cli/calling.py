"""What the hub's commands share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...device.cli.base import print_json
from ..text import plain

if TYPE_CHECKING:
    from ..orders import Caller

ALL = 100_000  # rows: more than a hub holds of cameras, people or concepts

most_option = click.option("--most", type=click.IntRange(1), default=20, show_default=True, help="How many.")


def hub_at(config: Path | None, state: Path | None, may_be_new: bool = False) -> "Caller":
    """A way to call the hub that `--config` and `--state` mean."""
    from ..config import STORE, check_has_hub, load_hub_config
    from ..orders import Caller

    settings = load_hub_config(config, state)
    if not may_be_new:
        check_has_hub(settings.folder)
    elif not (settings.folder / STORE).exists():
        click.echo(f"Making a new hub in {settings.folder}.", err=True)
    return Caller(settings)


def print_rows(
    rows: Sequence[Any], as_json: bool, cells: Callable[[Any], dict[str, object]], none: str
) -> None:
    """JSON Lines, or a table whose headings are the keys of `cells`, or `none` if there are no rows."""
    if as_json:
        for row in rows:
            print_json(row)
    elif not rows:
        click.echo(none)
    else:
        shown = [cells(row) for row in rows]
        table = [[*shown[0]], *([_text(value) for value in row.values()] for row in shown)]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        click.echo("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in table))


def _text(value: object) -> str:
    return "-" if value in (None, "") else plain(str(value))
