"""What the hub's commands share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...device.cli.base import print_json

if TYPE_CHECKING:
    from ..orders import Caller

ALL = 100_000  # rows: more than a hub holds of cameras, people or concepts

most_option = click.option("--most", type=click.IntRange(1), default=20, show_default=True, help="How many.")


def hub_at(config: Path | None, state: Path | None) -> "Caller":
    """A way to call the hub that `--config` and `--state` mean."""
    from ..config import load_hub_config
    from ..orders import Caller

    return Caller(load_hub_config(config, state))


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
    """What a camera sent must not steer the terminal."""
    text = "-" if value in (None, "") else str(value)
    return (
        text
        if text.isprintable()
        else "".join(c if c >= " " and not "\x7f" <= c <= "\x9f" else " " for c in text)
    )
