"""Makes a frame small enough to send."""

import io

import msgspec
import numpy as np
from PIL import Image

from ...engine import picture as frames
from ..protocol.messages import PROTOCOL_VERSION
from ..protocol.records import Record
from ..protocol.sync import SnapshotReply

LONGEST_SIDE = 1280
MAX_JPEG_BYTES = 120_000
MAX_RECORD_BYTES = 90_000  # with the JPEG in base64, just under the limit of a message


def small_jpeg(image: frames.Pixels) -> bytes:
    """A BGR image, scaled down as far as it must be."""
    picture, side = Image.fromarray(np.ascontiguousarray(image[..., ::-1])), LONGEST_SIDE
    while True:
        picture.thumbnail((side, side))
        picture.save(file := io.BytesIO(), "JPEG", quality=80)
        if file.tell() <= MAX_JPEG_BYTES:
            return file.getvalue()
        side = max(picture.size) * 3 // 4


def snapshot_of(frame: frames.Picture, record: Record) -> SnapshotReply:
    """The snapshot of a frame, as yet without an id."""
    encoded = msgspec.json.encode(record)
    if len(encoded) > MAX_RECORD_BYTES:
        return SnapshotReply(PROTOCOL_VERSION, "", error="The frame holds too many shapes to send.")
    jpeg = small_jpeg(frames.crop_bgr(frame))
    return SnapshotReply(PROTOCOL_VERSION, "", jpeg, frames.size_of(frame), msgspec.Raw(encoded))
