"""Records and events as short lines for people."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..engine.markov import Reason
    from .labels.roster import Roster

MOST_REASONS = 5
ADJECTIVES = ("regular",)  # built-in concepts that do not say what a shape is


def plural(count: int, one: str, many: str | None = None) -> str:
    return f"{count} {one if count == 1 else many or one + 's'}"


def when(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


def shape_words(shape: dict[str, Any]) -> str:
    """Such as "red triangle (regular)"."""
    bare = f"{len(shape['vertices'])}-sided shape" if "vertices" in shape else "ellipse"
    nouns = [concept for concept in shape["concepts"] if concept not in ADJECTIVES]
    first = nouns[0] if nouns else bare
    others = [concept for concept in shape["concepts"] if concept != first]
    others += ["cut by the frame"] if shape["cut"] else []
    return f"{shape['colour']} {first}" + (f" ({', '.join(others)})" if others else "")


def face_words(face: dict[str, Any]) -> str:
    return f"{face['name']} ({face['confidence']:.0%})" if face["name"] else "unknown face"


def scene_concepts(record: dict[str, Any]) -> list[str]:
    """Those that hold for the picture and for no one shape."""
    of_shapes = {
        concept for shape in record["polygons"] + record["ellipses"] for concept in shape["concepts"]
    }
    return [concept for concept in record["concepts"] if concept not in of_shapes]


def record_line(record: dict[str, Any]) -> str:
    things = Counter(
        [*map(face_words, record["faces"]), *map(shape_words, record["polygons"] + record["ellipses"])]
    )
    parts = [words if count == 1 else f"{count} × {words}" for words, count in things.items()]
    line = f"{record['file']}: {', '.join(parts) or 'nothing found'}"
    if concepts := scene_concepts(record):
        line += f"; as a whole: {', '.join(concepts)}"
    return line + ("; the search was cut short" if record.get("cut_short") else "")


def event_line(event: dict[str, Any]) -> str:
    if event["type"] == "face":
        words = f"{face_words(event)}, sighting {event['id']}"
    else:
        words = event["concept"] if event["type"] == "concept" else shape_words(event)
    zones = f" in {', '.join(event['zones'])}" if event.get("zones") else ""
    return f"frame {event['frame']:<6} {event['phase']:<6} {words}{zones}"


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
