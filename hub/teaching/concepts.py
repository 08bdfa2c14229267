"""Concepts that the operator teaches by marking examples. They are learned in another process."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec

from ...device.labels.names import name_key
from ...device.protocol.records import Record, shapes_of
from ...device.store.database import Database
from ...device.system.control import offered
from ...device.system.worker import Worker
from ...engine.errors import FovealError
from ...engine.files import read_text
from ..part import HubPart, NotFoundError, Row, Rows, window
from .pictures import Pictures, Upload, checked_record, upload_of

if TYPE_CHECKING:
    from ...engine.logic import Theory

MAX_CONCEPTS = 1000
MAX_EXAMPLES = 20_000  # of one concept
WHOLE = ""  # stands for the shape of an example that is the whole picture

SCHEMA = """
CREATE TABLE IF NOT EXISTS concepts (
    key TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    yes INTEGER NOT NULL DEFAULT 0,
    no INTEGER NOT NULL DEFAULT 0,
    stale INTEGER NOT NULL DEFAULT 0,  -- 2 once learning begins, 0 when it succeeds, 1 after a new mark
    turn INTEGER,                      -- the order in which concepts were learned
    rules TEXT,
    accuracy REAL,
    notes BLOB,
    error TEXT
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS examples (
    concept TEXT NOT NULL,
    picture TEXT NOT NULL,
    shape TEXT NOT NULL,
    yes INTEGER NOT NULL,
    outcome INTEGER NOT NULL,          -- 0 if the rule gets it right, 1 if untried, 2 if wrong
    UNIQUE (concept, picture, shape)
);
CREATE INDEX IF NOT EXISTS examples_by_outcome ON examples (concept, outcome);
CREATE INDEX IF NOT EXISTS examples_by_picture ON examples (picture)
"""

Marked = list[tuple[int, str, bool, str, bytes]]  # the example's row, shape, answer, name and record
Seconds = Annotated[float, msgspec.Meta(gt=0, le=3600)]


class Lesson(msgspec.Struct):
    rules: str
    accuracy: float
    wrong: list[int]
    notes: list[str]


@lru_cache(maxsize=2)
def parsed(theory: str) -> "Theory":
    from ...engine.logic import Theory

    return Theory.parse(theory, "the hub's theory")


def learn(name: str, marked: Marked, background: str, seconds: float) -> Lesson:
    """Runs in the other process."""
    from ...device.observation import engine_shapes
    from ...engine.logic import Example, learn_concept

    rows, sides = {}, {True: list[Example](), False: list[Example]()}
    for place, (row, shape, yes, picture, record) in enumerate(marked, 1):
        rows[title := f"{picture} (example {place})"] = row
        sides[bool(yes)].append(
            Example(title, engine_shapes(shapes_of(checked_record(record))), shape or None)
        )
    learned = learn_concept(name, sides[True], sides[False], parsed(background), seconds)
    return Lesson(learned.rules, learned.accuracy, [rows[title] for title in learned.wrong], learned.notes)


class Concepts(HubPart):
    """One is learned at a time, and each may build on those before it."""

    def __init__(self, database: Database, pictures: Pictures, theory: Path | None) -> None:
        super().__init__(database)
        self._pictures = pictures
        database.define(SCHEMA)
        self._base = (read_text(theory), str(theory)) if theory else None
        self._theory: str | None = None
        self._queue: dict[str, float] = {}  # the first is the one being learned
        self._worker: tuple[Worker[Lesson], list[int]] | None = None

    @offered
    def theory(self) -> str:
        """The base theory with all that has been learned, as Prolog text."""
        self._theory = self._theory or self._composed({})
        return self._theory

    def _composed(self, changes: dict[str, str | None]) -> str:
        """Raises if the result would not load."""
        from ...engine.logic import Theory, builtin_theory

        base = builtin_theory() if self._base is None else Theory.parse(*self._base)
        query = "SELECT name, rules FROM concepts WHERE rules IS NOT NULL ORDER BY turn"
        learned = {name: rules for name, rules in (dict(self._db.rows(query)) | changes).items() if rules}
        text, pieces, position = base.text, [], 0
        for clause in base.clauses:
            if clause.head.name in learned and len(clause.head.args) < 2:
                pieces.append(text[position : clause.span[0]])
                position = clause.span[1]
        return parsed("".join([*pieces, text[position:], *("\n" + rules for rules in learned.values())])).text

    def _stored(self, concept: str) -> tuple[str, str]:
        for key, name in self._db.rows("SELECT key, name FROM concepts WHERE key = ?", (_key(concept),)):
            return key, name
        raise NotFoundError(f"There is no concept {concept[:100]!r} with examples.")

    @offered
    def mark(self, concept: str, picture: str, shape: str | None = None, yes: bool | None = True) -> str:
        """Says that a picture, or one shape in it, is or is not the concept. Returns the concept's name.

        With `yes` of None, the mark is taken back.
        """
        from ...engine.logic import concept_name

        name = concept_name(concept, parsed(self.theory()))
        example = (key := _key(name), picture, shape or WHOLE)
        if shape:
            self._pictures.check_example(picture, shape)
        if yes is None:
            self._stored(name)  # taking a mark back makes no concept
        with self._db.transaction():
            self._db.rows("INSERT OR IGNORE INTO concepts (key, name) VALUES (?, ?)", (key, name))
            unmarking = "DELETE FROM examples WHERE concept = ? AND picture = ? AND shape = ? RETURNING yes"
            was = [bool(answer) for (answer,) in self._db.rows(unmarking, example)]
            if yes is None:
                self._let_go([picture])
            else:
                self._pictures.keep(picture)
                self._db.rows("INSERT INTO examples VALUES (?, ?, ?, ?, 1)", (*example, yes))
            counting = """UPDATE concepts SET yes = yes + ?, no = no + ?, stale = 1, error = NULL
                WHERE key = ? RETURNING yes + no"""
            gains = [(yes is answer) - was.count(answer) for answer in (True, False)]
            if self._db.value(counting, (*gains, key)) > MAX_EXAMPLES or self.count() > MAX_CONCEPTS:
                raise FovealError(f"The limits are {MAX_CONCEPTS} concepts, of {MAX_EXAMPLES} examples each.")
        return self._stored(name)[1]

    def upload(self, data: bytes, filename: str) -> Row:
        """Finds the shapes in an image file. It is slow, so call it without the hub's lock."""
        from ...device.images import decode_image

        upload = upload_of(decode_image(data, filename), filename, parsed(self.theory()))
        return self._pictures.get(self._pictures.add(upload))

    @offered
    def mark_uploads(self, concept: str, uploads: list[Upload], yes: bool) -> None:
        with self._db.transaction():
            for upload in uploads:
                self.mark(concept, self._pictures.add(upload), None, yes)

    def _let_go(self, pictures: list[str]) -> None:
        unused = (
            "DELETE FROM pictures WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM examples WHERE picture = ?1)"
        )
        self._db.each(unused, [(picture,) for picture in pictures])

    @offered
    def remove(self, concept: str) -> None:
        """Drops a concept and its examples. A base concept that it replaced comes back."""
        key, name = self._stored(concept)
        try:
            theory = self._composed({name: None})
        except FovealError as error:
            raise FovealError(f"Another concept builds on {name}; remove that first. {error}") from None
        with self._db.transaction():
            self._db.rows("DELETE FROM concepts WHERE key = ?", (key,))
            rows = self._db.rows("DELETE FROM examples WHERE concept = ? RETURNING picture", (key,))
            self._let_go([picture for (picture,) in rows])
        self._theory = theory
        if key == next(iter(self._queue), None):
            self.close()
        self._queue.pop(key, None)

    @offered
    def learn(self, concept: str, seconds: Seconds = 10) -> None:
        """Starts learning. The concept's `state` tells how that went."""
        row = self.get(concept, most=0)
        if not (row["yes"] and row["no"]):
            raise FovealError("Learning needs at least one example of the concept and one that is not.")
        if (key := _key(concept)) == next(iter(self._queue), None):
            self.close()  # it starts again, with the examples as they are now
        self._queue[key] = seconds

    def step(self) -> None:
        if not self._queue:
            return
        key, seconds = next(iter(self._queue.items()))
        if self._worker is None:
            query = """SELECT examples.rowid, shape, yes, name, record FROM examples
                JOIN pictures ON pictures.id = picture WHERE concept = ? ORDER BY examples.rowid"""
            marked = self._db.rows(query, (key,))
            self._db.rows("UPDATE concepts SET stale = 2 WHERE key = ?", (key,))
            worker = Worker(learn, self._stored(key)[1], marked, self.theory(), seconds)
            self._worker = worker, [row[0] for row in marked]
        elif self._worker[0].future.done():
            self._finish(key, *self._worker)
            self._worker = None
            del self._queue[key]

    def _finish(self, key: str, worker: Worker[Lesson], rows: list[int]) -> None:
        try:
            lesson = worker.future.result()
            theory = self._composed({self._stored(key)[1]: lesson.rules})
        except FovealError as error:
            self._db.rows("UPDATE concepts SET error = ? WHERE key = ?", (str(error), key))
            return
        saving = """UPDATE concepts SET rules = ?, accuracy = ?, notes = ?, error = NULL, stale = stale = 1,
            turn = coalesce(turn, (SELECT coalesce(max(turn), 0) + 1 FROM concepts)) WHERE key = ?"""
        wrong = set(lesson.wrong)
        with self._db.transaction():
            self._db.rows(saving, (lesson.rules, lesson.accuracy, msgspec.json.encode(lesson.notes), key))
            self._db.each(
                "UPDATE examples SET outcome = 2 * ? WHERE rowid = ?", [(r in wrong, r) for r in rows]
            )
        self._theory = theory

    def close(self) -> None:
        if self._worker:
            self._worker[0].cancel()
            self._worker = None

    @offered
    def count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM concepts"))

    def _rows(self, ending: str, values: tuple[object, ...]) -> Rows:
        query = f"SELECT key, name, yes, no, stale, accuracy, error FROM concepts {ending}"
        rows = []
        for key, name, yes, no, stale, accuracy, error in self._db.rows(query, values):
            state = "new" if accuracy is None else "stale" if stale else "learned"
            state = "learning" if key in self._queue else "failed" if error else state
            rows.append(
                {"name": name, "yes": yes, "no": no, "state": state, "accuracy": accuracy, "error": error}
            )
        return rows

    @offered
    def get(self, concept: str, start: int = 0, most: int = 100) -> Row:
        """With its rule and a page of its examples: those that it gets wrong first, then the newest."""
        key, name = self._stored(concept)
        [(rules, notes)] = self._db.rows("SELECT rules, notes FROM concepts WHERE key = ?", (key,))
        query = """SELECT picture, shape, yes, outcome = 2 FROM examples WHERE concept = ?
            ORDER BY outcome DESC, rowid DESC LIMIT ? OFFSET ?"""
        return self._rows("WHERE key = ?", (key,))[0] | {
            "words": parsed(self.theory()).in_words(name) if rules else None,
            "prolog": rules,
            "notes": msgspec.json.decode(notes or b"[]"),
            "examples": [
                {"picture": picture, "shape": shape or None, "yes": bool(yes), "wrong": bool(wrong)}
                for picture, shape, yes, wrong in self._db.rows(query, (key, *window(start, most)))
            ],
        }

    @offered
    def marks(self, concept: str, picture: str) -> dict[str, bool]:
        """What has been said of one picture, by shape id. "" stands for the whole of it."""
        query = "SELECT shape, yes FROM examples WHERE concept = ? AND picture = ?"
        return {shape: bool(yes) for shape, yes in self._db.rows(query, (_key(concept), picture))}

    def examples(self, most: int) -> list[Record]:
        """Some that the theory gets right, taken from each concept and answer in turn."""
        from ...device.observation import engine_shapes

        query = """SELECT concepts.name, ranked.yes, shape, record FROM (
                SELECT *, row_number() OVER (PARTITION BY concept, yes ORDER BY rowid DESC) AS place
                FROM examples WHERE outcome = 0 ORDER BY place LIMIT ?
            ) AS ranked JOIN concepts ON key = concept JOIN pictures ON pictures.id = picture"""
        theory, records = parsed(self.theory()), []
        for name, yes, shape, stored in self._db.rows(query, (most,)):
            record = checked_record(stored)
            verdict = theory.classify(engine_shapes(shapes_of(record)))  # its background may have changed
            if (name in (verdict.by_shape.get(shape, ()) if shape else verdict.concepts)) == yes:
                records.append(record)
        return records

    @offered
    def list(self, start: int = 0, most: int = 100) -> Rows:
        return self._rows("ORDER BY key LIMIT ? OFFSET ?", window(start, most))


def _key(concept: str) -> str:
    return name_key(concept.replace("_", " "))
