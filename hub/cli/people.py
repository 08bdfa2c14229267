"""`foveal-hub people` and `inbox`, and the commands that label."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...device.cli.base import PATH, common_options, json_option, print_json
from ...device.cli.enrol import enrol_command
from ...device.cli.labelling import label_commands, verdict, verdict_options
from ...device.wording import when
from ..text import plain
from .calling import ALL, hub_at, most_option, print_rows

if TYPE_CHECKING:
    from ...device.cli.enrol import Prepared


def _place(sighting: dict[str, Any]) -> str:
    return str(sighting["camera"]) + (f" ({', '.join(sighting['zones'])})" if sighting["zones"] else "")


def _person_cells(person: dict[str, Any]) -> dict[str, object]:
    seen = person["last_seen"]
    return {
        "name": person["name"],
        "faces": person["faces"],
        "last seen": seen and ("in view" if seen["in_view"] else when(seen["time"])),
        "where": seen and _place(seen),
    }


@click.command(short_help="List the people who are known.")
@click.argument("name", required=False)
@json_option
@common_options
def people(name: str | None, as_json: bool, **where: Any) -> None:
    """List who is known, and where and when each was last seen. With NAME, show their latest sightings."""
    with hub_at(**where) as call:
        if name is None:
            print_rows(call("people.list", most=ALL), as_json, _person_cells, "Nobody is known yet.")
            return
        person = call("people.get", person_id=call("people.find", name=name))
    if as_json:
        print_json(person)
        return
    print_rows(
        person["sightings"],
        False,
        lambda seen: {"time": when(seen["time"]), "where": _place(seen), "sighting": seen["sighting"]},
        f"{person['name']} has not been seen lately.",
    )
    click.echo("".join(f"\n{plain(line)}" for line in person["why"]), nl=bool(person["why"]))


@click.command(short_help="Show why a sighting has its name.")
@click.argument("sighting")
@common_options
def why(sighting: str, **where: Any) -> None:
    """Show who named SIGHTING, and the rules and labelled faces that weighed most."""
    with hub_at(**where) as call:
        click.echo("\n".join(map(plain, call("people.why", sighting=sighting))))


def _group_cells(group: dict[str, Any]) -> dict[str, object]:
    return {
        "group": group["id"],
        "sightings": group["size"],
        "last seen": "in view" if group["in_view"] else when(group["last"]),
        "cameras": ", ".join(group["cameras"]),
        "may be": group["suggestion"],
    }


@click.command(short_help="List the unknown visitors who wait for a name.")
@most_option
@click.option("--crops", type=PATH, metavar="DIR", help="Save their faces there as GROUP/SIGHTING.jpg.")
@json_option
@common_options
def inbox(most: int, crops: Path | None, as_json: bool, **where: Any) -> None:
    """List groups of unknown faces, first those for which a label would settle most."""
    with hub_at(**where) as call:
        groups = call("inbox.groups", most=most)
        for group in groups if crops else ():
            (folder := Path(crops or "", group["id"])).mkdir(parents=True, exist_ok=True)
            for face, jpeg in call("people.crops", faces=group["faces"]).items():
                (folder / f"{face}.jpg").write_bytes(jpeg)
    print_rows(groups, as_json, _group_cells, "Nobody is waiting for a name.")


@click.command(short_help="Label a whole group in the inbox.")
@click.argument("group")
@verdict_options
@click.option("--leave-out", multiple=True, metavar="SIGHTING", help="A stray face. Give it once for each.")
@common_options
def settle(
    group: str, leave_out: tuple[str, ...], config: Path | None, state: Path | None, **said: Any
) -> None:
    """Label GROUP, by the id that `inbox` gives."""
    with hub_at(config, state) as call:
        made = call("inbox.label", group=group, leave_out=leave_out, **verdict(**said))
    click.echo(f"Saved as label {made}.")


def _on_hub(config: Path | None, state: Path | None, front_end: str | None) -> "Prepared":
    from ...device.images.batch import FrontEnds
    from ..config import load_hub_config

    front_ends = FrontEnds(load_hub_config(config, state, front_end=front_end).front_end)
    return front_ends, hub_at(config, state, may_be_new=True)


enrol = enrol_command(_on_hub)
label, rename, merge, undo, forget = label_commands(hub_at)
