"""Values as words and small pieces of HTML, for the templates."""

import re
import time
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import msgspec
from flask import current_app
from markupsafe import Markup, escape

from ...device.protocol.records import scene_concepts
from ...device.wording import plural
from ..part import Row
from .context import API
from .drawing import overlay_in, overlay_of, overlays_of, view_of
from .paging import query_with

UNITS = ((86_400, "d"), (3600, "h"), (60, "min"), (1, "s"))
JUST_NOW = 5  # seconds

# The built-in rules, by their first predicate. Any other rule is shown as it is written.
RULES = {
    "Label": "Everybody is a stranger until shown otherwise",
    "Crowd": "With more people known, a chance likeness is likelier",
    "Resembles": "Is {detail} like the labelled faces of {name}",
    "Recognised": "How often a face taken for {name} proves to be them",
    "Refused": "Is like a face that was labelled as not {name}",
    "SimilarFace": "Is {detail} like another face of {name}",
    "Repeated": "Many weak likenesses of one visitor do not add up to a name",
    "SimilarTorso": "Is dressed {detail} like another sighting of {name}",
    "SameFrame": "Nobody is in one picture twice",
    "Outshone": "Another face in the picture is more like {name}",
    "InZone": "Who is usually in this zone",
    "TimeOfDay": "Who usually comes at this time",
    "Wears": "Who usually wears this colour",
    "Beside": "Who is usually beside this shape",
}


def ago(moment: float | None) -> Markup:
    if moment is None:
        return Markup("never")
    age = time.time() - moment
    words = next(
        (f"{age // size:.0f} {unit} ago" for size, unit in UNITS if age >= max(size, JUST_NOW)), "just now"
    )
    stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))
    return Markup(f'<time datetime="{stamp}">{words}</time>')


def when_seen(row: Row) -> Markup:
    """Of a sighting or a group."""
    if row["in_view"]:
        return Markup('<span class="live">in view</span>')
    return ago(row.get("time", row.get("last")))


def some(names: Sequence[str]) -> str:
    return " and ".join(names) if len(names) <= 2 else f"{names[0]}, {names[1]} and more"


def percent(share: float) -> str:
    """Never rounds up to all."""
    return f"{min(round(share * 100), 99 if share < 1 else 100)}%"


def model_words(camera: Row) -> str:
    return f"bundle {camera['bundle']}" if camera["bundle"] else "its own"


def reason_words(reason: Row, whose: str) -> str:
    """`whose` is the name that is being explained."""
    predicate = re.match(r"\w*", reason["rule"])
    if not predicate or predicate[0] not in RULES:
        return str(reason["rule"])
    detail = next(iter(reason["atoms"]), "").lower()
    return RULES[predicate[0]].format(name=reason["name"] or whose, detail=detail)


def crop(face: str | None, moment: float | None = None) -> Markup:
    """A better crop replaces the first as a visit ends. An open page fetches it when `moment` changes."""
    if not face:
        return Markup(f'<span class="crop">{icon("face")}</span>')
    source = f"{API}/faces/{escape(face)}.jpg" + (f"?_={moment:.0f}" if moment else "")
    return Markup(f'<img class="crop" loading="lazy" src="{source}" alt="">')


@cache  # every app has the same files
def icon(name: str) -> Markup:
    source = f"{current_app.static_url_path}/icons.svg#{name}"
    return Markup(f'<svg class="icon" aria-hidden="true"><use href="{source}"/></svg>')


def json(*value: object, **keys: object) -> str:
    """Of one value, or of an object with these keys."""
    return msgspec.json.encode(value[0] if value else keys).decode()


def _by_name(*functions: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    return {function.__name__: function for function in functions}


FILTERS = _by_name(ago, model_words, percent, plural, reason_words, scene_concepts, some, when_seen)
FUNCTIONS = _by_name(crop, overlay_in, overlay_of, overlays_of, icon, json, query_with, view_of)
