"""`foveal-hub people` and `inbox`, and the commands that label."""

from pathlib import Path
from typing import Any

import click

from ...device.cli.base import PATH, common_options, json_option, print_json
from ...device.cli.labelling import label_commands
from ...device.wording import when
from .calling import ALL, hub_at, most_option, print_rows


def _place(sighting: dict[str, Any]) -> str:
    return str(sighting["camera"]) + (f" ({', '.join(sighting['zones'])})" if sighting["zones"] else "")


def _person_cells(person: dict[str, Any]) -> dict[str, object]:
    seen = person["last_seen"]
    return {
        "name": person["name"],
        "faces": person["faces"],
        "last seen": seen and when(seen["time"]),
        "where": seen and _place(seen),
    }


@click.command(short_help="List the people who are known.")
@click.argument("name", required=False)
@json_option
@common_options
def people(name: str | None, as_json: bool, **where: Path | None) -> None:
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
    click.echo("".join(f"\n{line}" for line in person["why"]), nl=bool(person["why"]))


@click.command(short_help="Show why a sighting has its name.")
@click.argument("sighting")
@common_options
def why(sighting: str, **where: Path | None) -> None:
    """Show who named SIGHTING, and the rules and labelled faces that weighed most."""
    with hub_at(**where) as call:
        click.echo("\n".join(call("people.why", sighting=sighting)))


def _group_cells(group: dict[str, Any]) -> dict[str, object]:
    return {
        "group": group["id"],
        "sightings": group["size"],
        "last seen": when(group["last"]),
        "cameras": ", ".join(group["cameras"]),
        "may be": group["suggestion"],
    }


@click.command(short_help="List the unknown visitors who wait for a name.")
@most_option
@click.option("--crops", type=PATH, metavar="DIR", help="Save their faces there as GROUP/SIGHTING.jpg.")
@json_option
@common_options
def inbox(most: int, crops: Path | None, as_json: bool, **where: Path | None) -> None:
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
@click.option("--name", metavar="NAME", help="It is this person.")
@click.option("--not", "other", metavar="NAME", help="It is not this person.")
@click.option("--not-a-face", is_flag=True, help="It is no face.")
@click.option("--ignore", is_flag=True, help="It stays unknown, and nobody is asked about it again.")
@click.option("--leave-out", multiple=True, metavar="SIGHTING", help="A stray face. Give it once for each.")
@common_options
def settle(
    group: str, other: str | None, not_a_face: bool, ignore: bool, leave_out: tuple[str, ...], **options: Any
) -> None:
    """Label GROUP, by the id that `inbox` gives."""
    name = options.pop("name")
    choices = {"name": name is not None, "not": other is not None, "not_face": not_a_face, "ignore": ignore}
    if len(chosen := [op for op, given in choices.items() if given]) != 1:
        raise click.UsageError("Give one of --name, --not, --not-a-face and --ignore.")
    with hub_at(**options) as call:
        made = call("inbox.label", group=group, op=chosen[0], name=name or other, leave_out=leave_out)
    click.echo(f"Saved as label {made}.")


def _submit(config: Path | None, state: Path | None, **keys: Any) -> str:
    with hub_at(config, state) as call:
        return str(call("people.label", **keys))


label, rename, merge, undo, forget = label_commands(_submit)
