"""Makes bundles, and keeps them and their files in pieces ready to send."""

import math
import time
from typing import TYPE_CHECKING, Any

import msgspec

from ...device.ids import digest
from ...device.labels.roster import Roster
from ...device.protocol.records import Record, shapes_of
from ...device.protocol.updates import PIECE_BYTES, Ask, Parcel
from ...device.store.database import Database
from ...device.system.control import offered
from ...device.updates.bundle import FORMAT, MAX_SHAPES, Bundle, SelfTest, decode_bundle, parcel_of
from ..part import HubPart, NotFoundError, Row, Rows, window
from ..teaching.concepts import Concepts

if TYPE_CHECKING:
    from ...engine.logic import Theory

TAUGHT_EXAMPLES = 100

SCHEMA = """
CREATE TABLE IF NOT EXISTS bundles (
    number INTEGER PRIMARY KEY,
    content TEXT NOT NULL UNIQUE,  -- a digest of all but the number, so the same is not made twice
    theory TEXT,                   -- a digest
    parcel BLOB NOT NULL,
    summary BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS pieces (
    sha256 TEXT NOT NULL,
    start INTEGER NOT NULL,
    data BLOB NOT NULL,
    UNIQUE (sha256, start)
)
"""


class Contents(msgspec.Struct, frozen=True):
    """What to put in a bundle. What is None is carried over from the bundle that it builds on."""

    theory: str | None = None
    rules: str | None = None
    settings: dict[str, Any] | None = None
    files: dict[str, bytes] | None = None


def check_rules(text: str, origin: str = "the rules") -> None:
    from ...engine.faces.rules import EVIDENCE
    from ...engine.markov import Rules

    Rules.parse(text, origin).check_evidence(EVIDENCE)


def _standard_scenes() -> list[Record]:
    """Common figures, alone and together, so that a theory with no taught examples is still put to work."""
    import numpy as np

    from ...device.observation import Observation, record_of
    from ...engine.shapes.values import Ellipse, Polygon, Shapes

    turns = [np.arange(sides) * math.tau / sides + 0.3 for sides in range(3, 9)]
    outlines = [40 * np.column_stack([np.cos(turn), np.sin(turn)]) for turn in turns]
    outlines += [np.array([(0, 0), (60, 0), (60, 25), (0, 25)]), np.array([(0, 0), (60, 35), (0, 35)])]
    polygons = [
        Polygon(np.add(outline, (60.0 + 130 * place, 60.0))) for place, outline in enumerate(outlines)
    ]
    ellipses = [Ellipse((60, 200), (40, 40), 0), Ellipse((200, 200), (50, 25), 30)]
    alone = [Shapes([polygon]) for polygon in polygons] + [Shapes([], [ellipse]) for ellipse in ellipses]
    scenes = [Shapes(), *alone, Shapes(polygons[:3], ellipses[:1])]
    return [record_of(Observation(shapes), Roster(), 0) for shapes in scenes]


class Bundles(HubPart):
    """A bundle never changes once it is made."""

    def __init__(self, database: Database, concepts: Concepts) -> None:
        super().__init__(database)
        self._concepts = concepts
        database.define(SCHEMA)

    def make(self, contents: Contents, base: int | None) -> int:
        """Refuses what a camera would, and returns the bundle's number."""
        from ...engine.logic import Theory

        old = self._read(base) if base else Bundle(FORMAT, 0)
        text = old.theory if contents.theory is None else contents.theory
        theory = None if text is None else Theory.parse(text)
        if contents.rules is not None:
            check_rules(contents.rules)
        files = {parcel_of(data, name): data for name, data in (contents.files or {}).items()}
        bundle = Bundle(
            FORMAT,
            0,
            theory.text if theory else None,
            old.rules if contents.rules is None else contents.rules,
            old.settings if contents.settings is None else contents.settings,
            self._self_tests(theory) if theory else (),
            old.files if contents.files is None else tuple(files),
        )
        content = digest(msgspec.json.encode(bundle))
        if same := self._db.value("SELECT number FROM bundles WHERE content = ?", (content,)):
            return int(same)
        number = int(self._db.value("SELECT coalesce(max(number), 0) + 1 FROM bundles"))
        data = msgspec.json.encode(msgspec.structs.replace(bundle, number=number))
        decode_bundle(data)
        summary = {
            "made": time.time(),
            "size": len(data) + sum(file.size for file in bundle.files),
            "concepts": theory.concepts if theory else None,
            "rules": bundle.rules is not None,
            "settings": bundle.settings,
            "files": [file.name for file in bundle.files],
            "examples": len(bundle.examples),
        }
        with self._db.transaction():
            for parcel, whole in (files | {parcel_of(data): data}).items():
                starts = range(0, len(whole), PIECE_BYTES)
                rows = ((parcel.sha256, start, whole[start : start + PIECE_BYTES]) for start in starts)
                self._db.each("INSERT OR IGNORE INTO pieces VALUES (?, ?, ?)", rows)
            row = (theory and digest(theory.text), *map(msgspec.json.encode, (parcel_of(data), summary)))
            self._db.rows("INSERT INTO bundles VALUES (?, ?, ?, ?, ?)", (number, content, *row))
        return number

    def _self_tests(self, theory: "Theory") -> tuple[SelfTest, ...]:
        """Only the geometry of a taught example's shapes is taken: no pixels, faces, names or ids."""
        from ...device.updates.self_tests import self_test_of

        scenes = map(shapes_of, _standard_scenes() + self._concepts.examples(TAUGHT_EXAMPLES))
        return tuple(
            dict.fromkeys(self_test_of(scene, theory) for scene in scenes if len(scene) <= MAX_SHAPES)
        )

    def parcel(self, number: int) -> Parcel:
        stored = 0 < number < 2**63 and self._db.value(
            "SELECT parcel FROM bundles WHERE number = ?", (number,)
        )
        if not stored:
            raise NotFoundError(f"There is no bundle {number}.")
        return msgspec.json.decode(stored, type=Parcel)

    def _read(self, number: int) -> Bundle:
        query = "SELECT data FROM pieces WHERE sha256 = ? ORDER BY start"
        return decode_bundle(
            b"".join(data for (data,) in self._db.rows(query, (self.parcel(number).sha256,)))
        )

    def has_theory(self, number: int, theory: str) -> bool:
        return bool(
            self._db.value("SELECT theory = ? FROM bundles WHERE number = ?", (digest(theory), number))
        )

    def piece(self, ask: Ask) -> bytes:
        """Empty if there is no such file, or it is not that long."""
        skipped = ask.offset % PIECE_BYTES
        query = "SELECT data FROM pieces WHERE sha256 = ? AND start = ?"
        data: bytes = self._db.value(query, (ask.sha256, ask.offset - skipped)) or b""
        return data[skipped:]

    @offered
    def list(self, start: int = 0, most: int = 100) -> Rows:
        """Newest first."""
        query = "SELECT number, summary FROM bundles ORDER BY number DESC LIMIT ? OFFSET ?"
        return [_row(*stored) for stored in self._db.rows(query, window(start, most))]


def _row(number: int, summary: bytes) -> Row:
    return {"number": number, **msgspec.json.decode(summary)}
