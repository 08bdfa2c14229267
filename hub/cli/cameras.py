"""`foveal-hub cameras`, `events` and `snapshot`."""

import io
from functools import partial
from pathlib import Path
from typing import Any

import click

from ...device.cli.base import PATH, common_options, json_option, print_json
from ...device.protocol.records import Record, checked_event, shapes_of
from ...device.wording import event_words, face_words, shape_words, when
from .calling import ALL, hub_at, most_option, pause, print_rows

EVENTS_A_CALL = 1000


def _camera_cells(camera: dict[str, Any]) -> dict[str, object]:
    since = f", last heard {when(camera['heard'])}" if camera["heard"] else ""
    return {
        "camera": camera["id"],
        "state": "online" if camera["online"] else f"offline{since}",
        "frames/s": camera["fps"],
        "front end": camera["front_end"],
        "bundle": camera["bundle"],
        "backlog": camera["backlog"],
        "°C": camera["temperature"] and round(camera["temperature"]),
        "problems": " ".join(camera["problems"]),
    }


@click.command(short_help="List the cameras and their health.")
@click.option("--remove", metavar="CAMERA", help="Take one that has gone for good off the list.")
@json_option
@common_options
def cameras(remove: str | None, as_json: bool, **where: Any) -> None:
    """List the cameras, those that are offline or have a problem first."""
    with hub_at(**where) as call:
        if remove:
            call("hub.remove_camera", camera=remove)
        print_rows(call("cameras.list", most=ALL), as_json, _camera_cells, "No camera has connected yet.")
        if call.local:
            click.echo("The hub is not running, so this is what it last knew.", err=True)


def _event_cells(row: dict[str, Any]) -> dict[str, object]:
    event, what = checked_event(row), row.get("name")
    if event and event["type"] != "face":
        what = event_words(event)
    elif not what and isinstance(row.get("concepts"), list):  # of another maker's camera
        what = ", ".join(map(str, row["concepts"]))
    return {"time": when(row["time"]), **{k: row[k] for k in ("camera", "type", "phase", "id")}, "what": what}


@click.command(short_help="List the latest events.")
@click.option("--camera", metavar="ID", help="Only this camera's.")
@click.option("--type", "kind", metavar="TYPE", help="Only those of this type, such as face.")
@most_option
@json_option
@common_options
def events(camera: str | None, kind: str | None, most: int, as_json: bool, **where: Any) -> None:
    """List the latest events from all cameras, oldest first."""
    with hub_at(**where) as call:
        ask = partial(call, "events.list", camera=camera, type=kind)
        rows = page = ask(most=min(most, EVENTS_A_CALL))
        while len(page) == EVENTS_A_CALL and len(rows) < most:
            page = ask(most=min(most - len(rows), EVENTS_A_CALL), before=page[-1]["number"])
            rows += page
    print_rows(rows[::-1], as_json, _event_cells, "No event matches." if camera or kind else "No events yet.")


@click.command(short_help="Take a picture with a camera.")
@click.argument("camera")
@click.option("--out", type=PATH, metavar="FILE", help="Save it as a JPEG, with what was seen drawn on it.")
@click.option("--plain", is_flag=True, help="Draw nothing on it.")
@json_option
@common_options
def snapshot(camera: str, out: Path | None, plain: bool, as_json: bool, **where: Any) -> None:
    """Ask CAMERA for its next frame, and list what it saw there. The ids are those that `mark` takes."""
    with hub_at(**where) as call:
        picture = call("pictures.ask", camera=camera)
        while not call("pictures.has_come", picture=picture):
            pause(call)
        row, jpeg = call("pictures.get", picture=picture), call("pictures.jpeg", picture=picture)
    if out:
        out.write_bytes(jpeg if plain else _drawn(jpeg, row))
    if as_json:
        print_json(row)
        return
    record: Record = row["record"]
    seen = [(shape["id"], shape_words(shape)) for shape in shapes_of(record)]
    seen += [(face["id"], face_words(face)) for face in record["faces"]]
    click.echo(f"Picture {picture}" + (f", saved as {out}." if out else "."))
    print_rows(seen, False, lambda thing: {"id": thing[0], "what": thing[1]}, "Nothing was found in it.")


def _drawn(jpeg: bytes, row: dict[str, Any]) -> bytes:
    import numpy as np
    from PIL import Image

    from ...device.images.drawing import draw_record

    frame = Image.open(io.BytesIO(jpeg)).convert("RGB").resize((row["width"], row["height"]))
    draw_record(np.asarray(frame)[..., ::-1], row["record"]).save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()
