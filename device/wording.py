"""Records and events as short lines for people."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, assert_never

from .protocol.records import Event, FaceRecord, Record, ShapeRecord, best_name, scene_concepts, shapes_of

if TYPE_CHECKING:
    from ..engine.markov import Reason
    from .labels.roster import Roster

MOST_REASONS = 5


def plural(count: int, one: str, many: str | None = None) -> str:
    return f"{count} {one if count == 1 else many or one + 's'}"


def when(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


def shape_words(shape: ShapeRecord) -> str:
    """Such as "red triangle (regular)"."""
    first = best_name(shape)
    others = [concept for concept in shape["concepts"] if concept != first]
    others += ["cut by the frame"] if shape["cut"] else []
    return f"{shape['colour']} {first}" + (f" ({', '.join(others)})" if others else "")


def face_words(face: FaceRecord) -> str:
    return f"{face['name']} ({face['confidence']:.0%})" if face["name"] else "unknown face"


def record_line(record: Record) -> str:
    things = Counter([*map(face_words, record["faces"]), *map(shape_words, shapes_of(record))])
    parts = [words if count == 1 else f"{count} × {words}" for words, count in things.items()]
    line = f"{record['file']}: {', '.join(parts) or 'nothing found'}"
    if concepts := scene_concepts(record):
        line += f"; as a whole: {', '.join(concepts)}"
    return line + ("; the search was cut short" if record.get("cut_short") else "")


def event_words(event: Event) -> str:
    if event["type"] == "face":
        return f"{face_words(event)}, sighting {event['id']}"
    if event["type"] == "concept":
        return event["concept"]
    if event["type"] == "polygon" or event["type"] == "ellipse":
        return shape_words(event)
    assert_never(event)


def event_line(event: Event) -> str:
    zones = f" in {', '.join(event['zones'])}" if event["type"] != "concept" and event["zones"] else ""
    return f"frame {event['frame']:<6} {event['phase']:<6} {event_words(event)}{zones}"


def reason_lines(reasons: Sequence["Reason"], roster: "Roster") -> list[str]:
    """The rules and labelled faces that weighed most for a face, with their weights as log-odds."""
    lines = []
    for reason in reasons[:MOST_REASONS]:
        details = [roster.name_of(atom) or atom for atom in reason.atoms]
        name = roster.name_of(reason.person)
        if reason.blob:
            kind = "labelled face" if roster.label(reason.blob).person else "sighting"
            details.append(f"{kind} {reason.blob}" + (f" of {name}" if name else ""))
        elif name and name not in details:
            details.append(name)
        lines.append(
            f"{reason.weight:+5.1f}  {reason.rule}" + (f"  [{', '.join(details)}]" if details else "")
        )
    return lines or ["No rule has anything to say about this face."]
