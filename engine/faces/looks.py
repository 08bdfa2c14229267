"""A sighting's embedding and cues, fused over its views, and the memo that stores them."""

from dataclasses import dataclass, field, replace
from typing import Annotated

import msgspec
import numpy as np

from ..picture import Box, Pixels
from .alignment import align, at_fixed_place, flaw_of, from_jpeg
from .cues import MOST_CONCEPTS, TORSO_BINS, Cues
from .frontend import NO_COHORT, Floats, FrontEnd, look_closely

MEMO_VERSION = 2  # raise it whenever a front end's vectors change their meaning
MOST_MEMO_BYTES = 64 * 1024
CLEAR = 0.5  # the quality under which a face is too unclear to rule anybody out
NOWHERE: Box = (0, 0, 0, 0)


@dataclass(frozen=True, slots=True)
class Look:
    """`usable` is whether the face is clear enough to stand for its person. `box` is where it was seen.

    `tries` counts the views that have been compared with the gallery so far.
    """

    vector: Floats
    quality: float
    usable: bool
    box: Box = NOWHERE
    cues: Cues = field(default_factory=Cues)
    tries: int = 1


def look_of(front_end: FrontEnd, aligned: Pixels) -> Look:
    return Look(*front_end.embed(aligned), usable=flaw_of(aligned) is None)


def look_of_crop(front_end: FrontEnd, crop: bytes) -> Look:
    """Another front end may have cut the crop, so this one places the face again if it can."""
    aligned = from_jpeg(crop)
    face = look_closely(front_end, aligned, at_fixed_place(len(aligned)).box)
    return Look(*front_end.embed(align(aligned, face) if face else aligned), usable=flaw_of(aligned) is None)


def fused(views: list[Look]) -> Look:
    """One look from several views of a face. The clearer count for more; the last gives the place."""
    qualities = np.array([view.quality for view in views], np.float32)
    weights = qualities**2
    total = weights @ np.array([view.vector for view in views])
    length = max(float(np.linalg.norm(total)), 1e-6)
    # Noise cancels in the sum and identity does not. But views of one visit share much of their noise.
    quality = min(float(weights @ qualities) / length, float(qualities.max()) + 0.12, 1.0)
    return replace(
        views[-1], vector=total / length, quality=quality, usable=any(view.usable for view in views)
    )


def odds_between(front_end: FrontEnd, a: Look, b: Look, cohort: Floats = NO_COHORT) -> float:
    """The log-odds that two looks are of one person."""
    similarity, quality = np.array([[a.vector @ b.vector], [b.quality]], np.float32)
    return float(front_end.odds(similarity, a.quality, quality, cohort)[0])


class _Memo(msgspec.Struct, array_like=True):
    version: int
    front_end: str
    vector: bytes
    quality: Annotated[float, msgspec.Meta(gt=0, le=1)]
    usable: bool
    box: tuple[int, int, int, int]
    cues: Cues
    tries: Annotated[int, msgspec.Meta(ge=1)]


def to_memo(front_end: FrontEnd, look: Look) -> bytes:
    vector = look.vector.astype("<f2").tobytes()
    fields = look.quality, look.usable, look.box, look.cues, look.tries
    return msgspec.msgpack.encode(_Memo(MEMO_VERSION, front_end.name, vector, *fields))


def from_memo(front_end: FrontEnd, data: bytes) -> Look | None:
    """None if the memo is damaged, or of another version or front end: it is only a cache."""
    try:
        memo = msgspec.msgpack.decode(data[:MOST_MEMO_BYTES], type=_Memo)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
    expected = MEMO_VERSION, front_end.name, 2 * front_end.length
    if (memo.version, memo.front_end, len(memo.vector)) != expected:
        return None
    vector, cues = np.frombuffer(memo.vector, "<f2").astype(np.float32), memo.cues
    if not np.isfinite(vector).all() or vector @ vector > 1.01 or len(cues.torso) not in (0, TORSO_BINS):
        return None
    if len(cues.beside) > MOST_CONCEPTS or len(cues.zones) > 64:
        return None
    return Look(vector, memo.quality, memo.usable, memo.box, cues, memo.tries)
