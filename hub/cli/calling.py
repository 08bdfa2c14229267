"""What the hub's commands share."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...device.cli.base import print_json
from ..text import plain

if TYPE_CHECKING:
    from ...device.system.control import Caller
    from ..config import HubConfig
    from ..hub import Hub

ALL = 100_000  # rows: more than a hub holds of cameras, people or concepts
POLL_SECONDS = 0.05

most_option = click.option("--most", type=click.IntRange(1), default=20, show_default=True, help="How many.")


def hub_at(config: Path | None, state: Path | None, may_be_new: bool = False) -> "Caller[Hub]":
    """A way to call the hub that `--config` and `--state` mean."""
    from ..config import STORE, check_has_hub, load_hub_config

    settings = load_hub_config(config, state)
    if not may_be_new:
        check_has_hub(settings.folder)
    elif not (settings.folder / STORE).exists():
        click.echo(f"Making a new hub in {settings.folder}.", err=True)
    return caller_for(settings)


def caller_for(settings: "HubConfig") -> "Caller[Hub]":
    from ...device.system.control import Caller

    def open_here() -> "Hub":
        from ..hub import Hub  # which a command to a running hub is spared

        return Hub(settings, online=False)

    return Caller(settings.folder, open_here)


def pause(call: "Caller[Hub]") -> None:
    """Lets the hub get on, between two questions about work that takes time."""
    if call.local:
        call.local.step()
    time.sleep(POLL_SECONDS)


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
