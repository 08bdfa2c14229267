"""Snapshots that the operator asks for, and uploaded pictures. Only a concept's examples reach the disk."""

import io
import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

import msgspec

from ...device.ids import digest, new_id
from ...device.mqtt.connection import Message
from ...device.protocol.messages import PROTOCOL_VERSION, decode
from ...device.protocol.records import SHAPE_DEFAULTS, Record, shapes_of
from ...device.protocol.sync import SNAPSHOT, SnapshotReply, SnapshotRequest, decode_versioned, to_camera
from ...device.protocol.topics import topic
from ...device.protocol.validation import in_plain_words
from ...device.store.database import Database
from ...device.store.labels import Labels
from ...device.system.control import offered
from ...engine.errors import FovealError
from ..bus import MessageBus
from ..fleet.cameras import Cameras, sender_of
from ..part import HubPart, NotFoundError, Row
from ..text import plain

if TYPE_CHECKING:
    from ...engine.logic import Theory
    from ...engine.picture import Pixels

MAX_HELD = 256  # each of 120 kB at most
HELD_SECONDS = 3600
MAX_ASKED = 64
ASKING_SECONDS = 10
MAX_RECORD_BYTES = 2**22
MAX_SIDE = 16_384

Patience = Annotated[float, msgspec.Meta(gt=0, le=60)]

SCHEMA = """
CREATE TABLE IF NOT EXISTS pictures (
    id TEXT PRIMARY KEY,
    camera TEXT,
    name TEXT NOT NULL,
    time REAL NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    record BLOB NOT NULL,
    jpeg BLOB NOT NULL
)
"""


@dataclass(frozen=True, slots=True)
class HeldPicture:
    """`record` is in the pixels of a frame of `width` by `height`. The JPEG may be smaller."""

    camera: str | None
    name: str
    time: float
    width: int
    height: int
    record: Record
    jpeg: bytes


class Upload(msgspec.Struct, frozen=True):
    name: str
    size: tuple[int, int]
    jpeg: bytes
    record: bytes


class _Unchecked(msgspec.Struct):
    frame: int = 0
    concepts: list[Any] = []
    polygons: list[dict[str, Any]] = []
    ellipses: list[dict[str, Any]] = []
    faces: list[dict[str, Any]] = []


def checked_record(data: bytes) -> Record:
    """Without its names, which are looked up as it is shown. A sender may leave out what is as usual."""
    given = decode(data, _Unchecked, MAX_RECORD_BYTES)
    faces = ({key: value for key, value in face.items() if value is not None} for face in given.faces)
    record = {
        "frame": given.frame,
        "concepts": given.concepts,
        "polygons": [SHAPE_DEFAULTS | shape for shape in given.polygons],
        "ellipses": [SHAPE_DEFAULTS | shape for shape in given.ellipses],
        "faces": [{"person": None, "group": "", "zones": [], **face, "name": None} for face in faces],
    }
    try:
        return msgspec.convert(record, Record)
    except msgspec.ValidationError as error:
        raise FovealError(f"Its record is not valid: {in_plain_words(error, Record, 'key')}") from None


def upload_of(image: "Pixels", name: str, theory: "Theory") -> Upload:
    """The slow part of uploading, which needs no hub."""
    from ...device.labels.roster import Roster
    from ...device.observation import Observation, record_of
    from ...device.sync.snapshot import small_jpeg
    from ...engine.shapes import find_shapes

    shapes = find_shapes(image)
    record = record_of(Observation(shapes, theory.classify(shapes)), Roster(), 0)
    return Upload(
        name[:200], (image.shape[1], image.shape[0]), small_jpeg(image), msgspec.json.encode(record)
    )


class Pictures(HubPart):
    def __init__(self, database: Database, labels: Labels, bus: MessageBus, cameras: Cameras) -> None:
        super().__init__(database)
        self._labels, self._bus, self._cameras = labels, bus, cameras
        database.define(SCHEMA)
        self._held: dict[str, tuple[float, HeldPicture]] = {}  # oldest first, each with when it goes
        self._asked: dict[str, tuple[float, str, str | None]] = {}  # when it lapses, the camera, its excuse
        bus.subscribe(topic("+", SNAPSHOT), self._on_picture)

    def drop_snapshots(self) -> None:
        """For forgetting: any snapshot may show the person, named or not."""
        self._held = {key: held for key, held in self._held.items() if held[1].camera is None}

    def step(self) -> None:
        while self._held and next(iter(self._held.values()))[0] < time.monotonic():
            del self._held[next(iter(self._held))]

    def _hold(self, picture: str, still: HeldPicture) -> None:
        self._held[picture] = time.monotonic() + HELD_SECONDS, still
        if len(self._held) > MAX_HELD:
            del self._held[next(iter(self._held))]

    @offered
    def ask(self, camera: str, seconds: Patience = ASKING_SECONDS) -> str:
        """Asks a camera for a snapshot, and returns the id that it will have."""
        if not self._bus.link:
            raise FovealError("The hub is not running. Start it with `foveal-hub serve`.")
        if not self._cameras.get(camera)["online"]:
            raise FovealError(f"{camera} is offline.")
        request = msgspec.json.encode(SnapshotRequest(PROTOCOL_VERSION, picture := new_id()))
        if not self._bus.publish(to_camera(camera), request, qos=0):
            raise FovealError("The hub is not connected to the broker.")
        self._asked[picture] = time.monotonic() + seconds, camera, None
        if len(self._asked) > MAX_ASKED:
            del self._asked[next(iter(self._asked))]
        return picture

    @offered
    def has_come(self, picture: str) -> bool:
        """Whether a snapshot that was asked for is here. Raises once it is clear that it will not be."""
        if picture not in self._asked:
            return bool(self._still(picture))
        deadline, camera, excuse = self._asked[picture]
        if excuse or time.monotonic() > deadline:
            del self._asked[picture]
            raise FovealError(f"{camera} sent no snapshot. {excuse or 'It did not answer in time.'}")
        return False

    def snapshot(self, camera: str, seconds: Patience = ASKING_SECONDS) -> Row:
        """Asks and waits. Call it without the hub's lock."""
        picture = self.ask(camera, seconds)
        while not self.has_come(picture):
            time.sleep(0.02)
        return self.get(picture)

    def _on_picture(self, message: Message) -> None:
        camera, picture = sender_of(message), decode_versioned(message.payload, SnapshotReply)
        if picture.id not in self._asked or self._asked[picture.id][1] != camera:
            raise FovealError("No such snapshot was asked of that camera.")
        try:
            if picture.error:
                raise FovealError(plain(picture.error))
            record = checked_record(bytes(picture.record))
            _check(picture.jpeg, picture.size)
        except FovealError as error:
            self._asked[picture.id] = 0, camera, str(error)
        else:
            del self._asked[picture.id]
            self._hold(
                picture.id, HeldPicture(camera, camera, time.time(), *picture.size, record, picture.jpeg)
            )

    @offered
    def add(self, upload: Upload) -> str:
        """The same picture added twice has one id, so it cannot count twice as an example."""
        picture, record = digest(upload.jpeg, repr(upload.size)), checked_record(upload.record)
        self._held.pop(picture, None)
        self._hold(picture, HeldPicture(None, upload.name, time.time(), *upload.size, record, upload.jpeg))
        return picture

    def _still(self, picture: str) -> HeldPicture:
        if picture in self._held:
            return self._held[picture][1]
        query = "SELECT camera, name, time, width, height, record, jpeg FROM pictures WHERE id = ?"
        for camera, name, moment, width, height, record, jpeg in self._db.rows(query, (picture,)):
            return HeldPicture(camera, name, moment, width, height, checked_record(record), jpeg)
        raise NotFoundError(
            "There is no such picture. One that is no example lasts an hour, or until a forget."
        )

    def check_example(self, picture: str, shape: str) -> None:
        """Raises unless the learner can use that shape."""
        found = next((it for it in shapes_of(self._still(picture).record) if it["id"] == shape), None)
        if found is None:
            raise NotFoundError(f"The picture has no shape {shape[:80]!r}.")
        if found["cut"]:
            raise FovealError(f"The shape {shape} is cut by the frame, so it cannot be an example.")

    @offered
    def get(self, picture: str) -> Row:
        still, name_of = self._still(picture), self._labels.roster.name_of
        faces = [face | {"name": name_of(face["person"])} for face in still.record["faces"]]
        shown = {key: getattr(still, key) for key in ("camera", "name", "time", "width", "height")}
        return {"id": picture, **shown, "record": {**still.record, "faces": faces}}

    @offered
    def jpeg(self, picture: str) -> bytes:
        return self._still(picture).jpeg

    def keep(self, picture: str) -> None:
        """Stores a picture as an example. Its faces are painted out, since an example never expires."""
        if not self._db.value("SELECT 1 FROM pictures WHERE id = ?", (picture,)):
            still = _faceless(self._still(picture))
            row = (picture, still.camera, still.name, still.time, still.width, still.height)
            record = msgspec.json.encode(still.record)
            self._db.rows("INSERT INTO pictures VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*row, record, still.jpeg))


def _check(jpeg: bytes, size: tuple[int, int]) -> None:
    from PIL import Image

    from ...device.sync.snapshot import LONGEST_SIDE

    try:
        with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image:
            if max(image.size) > LONGEST_SIDE or not 0 < min(size) <= max(size) <= MAX_SIDE:
                raise FovealError("Its picture is too large, or has no size.")
            image.load()
    except (OSError, ValueError, Image.DecompressionBombError):
        raise FovealError("Its picture is not a whole JPEG image.") from None


def _faceless(still: HeldPicture) -> HeldPicture:
    if not still.record["faces"]:
        return still
    from PIL import Image, ImageDraw

    picture = Image.open(io.BytesIO(still.jpeg)).convert("RGB")
    for face in still.record["faces"]:
        x, y, width, height = (value * picture.width / still.width for value in face["box"])
        head = (x - width / 4, y - height / 4, x + width * 1.25, y + height * 1.15)
        ImageDraw.Draw(picture).rectangle(head, fill="grey")
    picture.save(file := io.BytesIO(), "JPEG", quality=80)
    return replace(still, record={**still.record, "faces": []}, jpeg=file.getvalue())
