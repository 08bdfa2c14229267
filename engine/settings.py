"""What users can set about seeing. Light to import: it needs neither numpy nor OpenCV."""

from typing import Annotated, Literal

import msgspec

Coordinate = Annotated[float, msgspec.Meta(ge=-100_000, le=100_000)]
Outline = Annotated[tuple[tuple[Coordinate, Coordinate], ...], msgspec.Meta(min_length=3, max_length=256)]
Size = Annotated[float, msgspec.Meta(ge=0, le=100_000)]
FrontEndName = Literal["neural", "classic"]


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """Base of every table of settings: unknown keys and values out of range are refused by name."""


class Areas(Settings, frozen=True):
    """Parts of the frame, as outlines in whole-frame pixels. A thing is where its centre is."""

    zones: Annotated[dict[str, Outline], msgspec.Meta(max_length=64)] = {}
    masks: Annotated[tuple[Outline, ...], msgspec.Meta(max_length=64)] = ()


class ShapeSettings(Settings, frozen=True):
    """`min_size` is the smallest shape to report, in pixels across."""

    enabled: bool = True
    min_size: Size = 0


class FaceSettings(Settings, frozen=True):
    """`front_end` of None means `neural` wherever its files can be had."""

    enabled: bool = True
    front_end: FrontEndName | None = None
    min_size: Size = 0
    keep_days: Annotated[float, msgspec.Meta(gt=0, le=3650)] = 7
