"""Snapshots that the operator asks for, and uploaded pictures. Only a concept's examples reach the disk."""

import io
import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

import msgspec

from ...device.ids import digest, new_id
from ...device.mqtt.connection import Message
from ...device.protocol.messages import PROTOCOL_VERSION
from ...device.protocol.sync import SNAPSHOT, Snapshot, SnapshotRequest, decode_versioned
from ...device.protocol.topics import topic
from ...engine.errors import FovealError
from ..fleet.cameras import sender_of
from ..part import HubPart, NotFoundError, Row, offered
from ..text import plain
from .scenes import Scene, scene_of

if TYPE_CHECKING:
    from ...engine.picture import Pixels
    from ..hub import Hub

MAX_HELD = 256  # each of 120 kB at most
HELD_SECONDS = 3600
MAX_ASKED = 64
ASKING_SECONDS = 10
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
    """`scene` is in the pixels of a frame of `width` by `height`. The JPEG may be smaller."""

    camera: str | None
    name: str
    time: float
    width: int
    height: int
    scene: Scene
    jpeg: bytes


class Upload(msgspec.Struct, frozen=True):
    name: str
    size: tuple[int, int]
    jpeg: bytes
    record: bytes


def upload_of(image: "Pixels", name: str, theory: str) -> Upload:
    """The slow part of uploading, which needs no hub."""
    from ...device.labels.roster import Roster
    from ...device.observation import Observation, record_of
    from ...device.sync.snapshot import small_jpeg
    from ...engine.shapes import find_shapes
    from .concepts import parsed

    shapes = find_shapes(image)
    record = record_of(Observation(shapes, parsed(theory).classify(shapes)), Roster(), 0)
    return Upload(
        name[:200], (image.shape[1], image.shape[0]), small_jpeg(image), msgspec.json.encode(record)
    )


class Pictures(HubPart):
    def __init__(self, hub: "Hub") -> None:
        super().__init__(hub)
        hub.database.define(SCHEMA)
        self._held: dict[str, tuple[float, HeldPicture]] = {}  # oldest first, each with when it goes
        self._asked: dict[str, tuple[float, str, str | None]] = {}  # when it lapses, the camera, its excuse
        hub.labels.erasers.append(self._erase)
        hub.subscribe(topic("+", SNAPSHOT), self._on_picture)

    def _erase(self, _ids: set[str]) -> None:
        """Any snapshot may show the person, named or not."""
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
        if not self.hub.link:
            raise FovealError("The hub is not running. Start it with `foveal-hub serve`.")
        if not self.hub.cameras.get(camera)["online"]:
            raise FovealError(f"{camera} is offline.")
        picture = new_id()
        if not self.hub.exchange.send(camera, SnapshotRequest(PROTOCOL_VERSION, picture)):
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
        camera, picture = sender_of(message), decode_versioned(message.payload, Snapshot)
        if picture.id not in self._asked or self._asked[picture.id][1] != camera:
            raise FovealError("No such snapshot was asked of that camera.")
        try:
            if picture.error:
                raise FovealError(plain(picture.error))
            scene = scene_of(bytes(picture.record))
            _check(picture.jpeg, picture.size)
        except FovealError as error:
            self._asked[picture.id] = 0, camera, str(error)
        else:
            del self._asked[picture.id]
            self._hold(
                picture.id, HeldPicture(camera, camera, time.time(), *picture.size, scene, picture.jpeg)
            )

    def upload(self, data: bytes, filename: str) -> Row:
        """Finds the shapes in an image file. It is slow, so call it without the hub's lock."""
        from ...device.images import decode_image

        upload = upload_of(decode_image(data, filename), filename, self.hub.concepts.theory())
        return self.get(self.add(upload))

    @offered
    def add(self, upload: Upload) -> str:
        """The same picture added twice has one id, so it cannot count twice as an example."""
        picture, scene = digest(upload.jpeg, repr(upload.size)), scene_of(upload.record)
        self._held.pop(picture, None)
        self._hold(picture, HeldPicture(None, upload.name, time.time(), *upload.size, scene, upload.jpeg))
        return picture

    def _still(self, picture: str) -> HeldPicture:
        if picture in self._held:
            return self._held[picture][1]
        query = "SELECT camera, name, time, width, height, record, jpeg FROM pictures WHERE id = ?"
        for camera, name, moment, width, height, record, jpeg in self.hub.database.rows(query, (picture,)):
            return HeldPicture(camera, name, moment, width, height, scene_of(record), jpeg)
        raise NotFoundError(
            "There is no such picture. One that is no example lasts an hour, or until a forget."
        )

    def scene(self, picture: str) -> Scene:
        return self._still(picture).scene

    @offered
    def get(self, picture: str) -> Row:
        still = self._still(picture)
        record = msgspec.json.decode(msgspec.json.encode(still.scene))
        for face in record["faces"]:
            face["name"] = self.hub.labels.roster.name_of(face["person"])
        shown = {key: getattr(still, key) for key in ("camera", "name", "time", "width", "height")}
        return {"id": picture, **shown, "record": record}

    @offered
    def jpeg(self, picture: str) -> bytes:
        return self._still(picture).jpeg

    def keep(self, picture: str) -> None:
        """Stores a picture as an example. Its faces are painted out, since an example never expires."""
        if not self.hub.database.value("SELECT 1 FROM pictures WHERE id = ?", (picture,)):
            still = _faceless(self._still(picture))
            row = (picture, still.camera, still.name, still.time, still.width, still.height)
            record = msgspec.json.encode(still.scene)
            self.hub.database.rows(
                "INSERT INTO pictures VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*row, record, still.jpeg)
            )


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
    if not still.scene.faces:
        return still
    from PIL import Image, ImageDraw

    picture = Image.open(io.BytesIO(still.jpeg)).convert("RGB")
    for face in still.scene.faces:
        x, y, width, height = (value * picture.width / still.width for value in face.box)
        head = (x - width / 4, y - height / 4, x + width * 1.25, y + height * 1.15)
        ImageDraw.Draw(picture).rectangle(head, fill="grey")
    picture.save(file := io.BytesIO(), "JPEG", quality=80)
    return replace(still, scene=msgspec.structs.replace(still.scene, faces=()), jpeg=file.getvalue())
