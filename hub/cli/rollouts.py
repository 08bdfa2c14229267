"""The commands that put bundles on cameras."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...device.cli.base import PATH, common_options, json_option, print_json
from ...device.wording import plural, when
from ...engine.errors import FovealError
from .calling import ALL, hub_at, print_rows

if TYPE_CHECKING:
    from ...device.system.control import Caller

POLL_SECONDS = 0.5

number_argument = click.argument("number", type=click.IntRange(1), required=False)


def _state(row: dict[str, Any]) -> str:
    state = "waiting for offline cameras" if row["state"] == "waiting" else row["state"]
    return f"{state} (stage: {row['stage']})" if row["state"] in ("running", "waiting", "halted") else state


def _show(row: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(row)
        return
    failed = f", {row['failed']} failed" if row["failed"] else ""
    progress = f"{row['done']} of {plural(row['total'], 'camera')} done{failed}."
    if "roll_back" not in row["actions"]:
        progress = f"{plural(row['active'], 'camera')} yet to go back."
    title = f"Rollout {row['number']}, of bundle {row['bundle']} to {row['group']}"
    click.echo(f"{title}: {_state(row)}. {progress} {row['reason'] or ''}".strip())
    if "cameras" in row:
        print_rows(row["cameras"], False, _camera_cells, "It has no cameras.")


def _camera_cells(camera: dict[str, Any]) -> dict[str, object]:
    online = "yes" if camera["online"] else "no"
    return {"camera": camera["id"], "state": camera["state"], "online": online, "error": camera["error"]}


def _rollout_cells(row: dict[str, Any]) -> dict[str, object]:
    return {
        "rollout": row["number"],
        "started": when(row["started"]),
        "bundle": row["bundle"],
        "group": row["group"],
        "state": _state(row),
        "done": f"{row['done']} of {row['total']}",
        "failed": row["failed"],
        "reason": row["reason"],
    }


def _bundle_cells(row: dict[str, Any]) -> dict[str, object]:
    held = [] if row["concepts"] is None else [f"a theory of {plural(len(row['concepts']), 'concept')}"]
    held += [words for words in ("rules", "settings") if row[words]] + ["face models"] * bool(row["files"])
    size = f"{row['size'] / 1000:,.0f} kB"
    return {"bundle": row["number"], "made": when(row["made"]), "size": size, "holds": ", ".join(held)}


def _group_cells(row: dict[str, Any]) -> dict[str, object]:
    return {"group": row["name"], "cameras": " ".join(row["cameras"])}


def _contents(theory: Path | None, rules: Path | None, settings: Path | None, models: bool) -> dict[str, Any]:
    """Each file is checked here, where a message can name it."""
    from ...device.config import read_toml
    from ...device.updates.bundle import check_settings
    from ...engine.files import read_text

    contents: dict[str, Any] = {}
    if theory:
        from ...engine.logic import Theory

        contents["theory"] = Theory.load(theory).text
    if rules:
        from ..updates.bundles import check_rules

        contents["rules"] = read_text(rules)
        check_rules(contents["rules"], str(rules))
    if settings:
        contents["settings"] = read_toml(settings)
        try:
            check_settings(contents["settings"])
        except FovealError as error:
            raise FovealError(f"{settings}: {error}") from None
    if models:
        from ...device.models import MODELS, fetch_model

        contents["files"] = {model.file: fetch_model(model).read_bytes() for model in MODELS}
    return contents


def _follow(call: "Caller[Any]", row: dict[str, Any], as_json: bool) -> None:
    while row["state"] == "running":
        time.sleep(POLL_SECONDS)
        latest = call("rollouts.get", number=row["number"], most=0)
        del latest["cameras"]
        if latest != row:
            _show(row := latest, as_json)
    if row["state"] != "done":
        sys.exit(1)


@click.command(short_help="Send a theory, rules, settings or models to cameras.")
@click.option(
    "--to", "group", default="all", metavar="GROUP", help="A group, or one camera. The default is all."
)
@click.option("--theory", type=PATH, metavar="FILE", help="A theory of shapes.")
@click.option("--rules", type=PATH, metavar="FILE", help="Markov rules, with their prior weights.")
@click.option("--settings", type=PATH, metavar="FILE", help="TOML with the tables shapes, faces and areas.")
@click.option(
    "--face-models", "models", is_flag=True, help="The neural face models, for cameras with no internet."
)
@click.option("--fresh", is_flag=True, help="Carry nothing over from the group's present bundle.")
@click.option("--bundle", type=click.IntRange(1), metavar="N", help="An earlier bundle, as it is.")
@click.option(
    "--trial",
    type=float,
    metavar="SECONDS",
    help="How long each camera tries it. The default is 30.",
)
@click.option(
    "--share",
    type=float,
    default=25,
    metavar="PERCENT",
    help="The second stage. The default is 25.",
)
@click.option("--wait", is_flag=True, help="Follow it. The exit status is 1 unless it is done.")
@json_option
@common_options
def rollout(as_json: bool, wait: bool, config: Path | None, state: Path | None, **options: Any) -> None:
    """Make a signed bundle, and roll it out: to one camera, then to a share of them, then to all.

    What is not given is carried over from the bundle that the group has. With nothing given, it sends the
    theory that the hub has learned.
    """
    contents = _contents(*(options.pop(key) for key in ("theory", "rules", "settings", "models")))
    if options["bundle"] and (contents or options["fresh"]):
        raise click.UsageError("An earlier --bundle cannot be changed. Give it alone.")
    with hub_at(config, state) as call:
        row = call("rollouts.start", **options | {"bundle": options["bundle"] or contents or None})
        _show(row, as_json)
        if wait:
            _follow(call, row, as_json)


@click.command(short_help="List the rollouts, or show one.")
@number_argument
@json_option
@common_options
def rollouts(number: int | None, as_json: bool, config: Path | None, state: Path | None) -> None:
    """List the rollouts, newest first, or show how rollout NUMBER stands on each camera."""
    with hub_at(config, state) as call:
        if number:
            _show(call("rollouts.get", number=number, most=ALL), as_json)
        else:
            print_rows(call("rollouts.list", most=ALL), as_json, _rollout_cells, "There has been no rollout.")


def _steering(name: str, function: str, summary: str, words: str) -> click.Command:
    @click.command(
        name, short_help=summary, help=f"{words}\n\nWith no NUMBER, the latest rollout that stands."
    )
    @number_argument
    @json_option
    @common_options
    def steer(number: int | None, as_json: bool, config: Path | None, state: Path | None) -> None:
        with hub_at(config, state) as call:
            _show(call(f"rollouts.{function}", number=number), as_json)

    return steer


halt = _steering("halt", "halt", "Stop a rollout.", "Stop a rollout. Cameras that have its bundle keep it.")
resume = _steering(
    "resume",
    "resume",
    "Go on with a rollout.",
    "Go on with a rollout, leaving out the cameras that failed and not waiting for those that dropped out.",
)
rollback = _steering(
    "rollback", "roll_back", "Undo a rollout.", "Put each camera of a rollout back on the bundle before it."
)


@click.command(short_help="List the bundles.")
@json_option
@common_options
def bundles(as_json: bool, config: Path | None, state: Path | None) -> None:
    """List the bundles that have been made, newest first, with what each holds."""
    with hub_at(config, state) as call:
        print_rows(call("bundles.list", most=ALL), as_json, _bundle_cells, "No bundle has been made.")


@click.command(short_help="List or change the groups that rollouts go to.")
@click.argument("group", required=False)
@click.argument("cameras", nargs=-1, metavar="[CAMERA]...")
@click.option("--remove", is_flag=True, help="Take the cameras out, or with none given, drop the group.")
@json_option
@common_options
def camera_groups(
    group: str | None, cameras: tuple[str, ...], remove: bool, as_json: bool, **where: Any
) -> None:
    """Add each CAMERA to GROUP, and list the groups. A camera that joins a group is given its bundle."""
    if remove and group is None:
        raise click.UsageError("--remove needs a GROUP.")
    with hub_at(**where) as call:
        if cameras or remove:
            call("camera_groups.remove" if remove else "camera_groups.add", group=group, cameras=cameras)
        rows = [row for row in call("camera_groups.list") if group in (None, row["name"])]
    if group and not (rows or remove):
        raise FovealError(f"There is no group {group!r}. To make it, name its cameras too.")
    print_rows(rows, as_json, _group_cells, "It is gone." if group else "There are no groups.")


@click.command(short_help="Show or replace the key that signs updates.")
@click.option("--rotate", is_flag=True, help="Replace it. Each camera follows when it is next online.")
@json_option
@common_options
def key(rotate: bool, as_json: bool, config: Path | None, state: Path | None) -> None:
    """Print the public key that cameras pin, as hub.key in their configuration."""
    with hub_at(config, state) as call:
        if rotate:
            call("keys.rotate")
        pins = call("dispatch.pins")
    if as_json:
        print_json(pins)
        return
    click.echo(pins["key"])
    if rotate:
        click.echo("Back the hub up again: cameras will not believe one restored from before now.", err=True)
    for which, words in (("behind", "Yet to pin it"), ("foreign", "Pinned to another hub's key")):
        if pins[which]:
            click.echo(f"{words}: {', '.join(pins[which])}", err=True)
