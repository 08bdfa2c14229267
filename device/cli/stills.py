"""Looks at unrelated stills: shapes one by one, faces all together."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from ...engine.picture import Pixels
from ...engine.shapes import find_shapes
from ..images import printable
from ..images.batch import FrontEnds, map_images
from ..labels.roster import Roster
from ..observation import Observation, record_of
from ..profile import Profile
from ..protocol.records import Record
from ..wording import face_words, reason_lines


class Questions(Struct, frozen=True):
    """`why` asks for the proofs of what was found; `concept` for why that one holds or not."""

    why: bool = False
    concept: str | None = None


class Stills:
    """Changes nothing in the state. `failed` collects the files that could not be used."""

    def __init__(self, profile: Profile, state: Path | None, questions: Questions) -> None:
        """`state` is needed only for faces."""
        self._profile, self._questions = profile, questions
        self._roster = Roster()
        self.failed: list[Path] = []
        if questions.concept:
            profile.theory.why(Observation().shapes, questions.concept)  # an unknown one is refused at once
        if profile.faces.enabled and state:
            self._load_faces(state)

    def _load_faces(self, state: Path) -> None:
        from ..faces.gallery_sync import GallerySync
        from ..faces.training import recogniser_for
        from ..store.camera_store import reading

        self._front_ends = FrontEnds(self._profile.faces.front_end, self._profile.model_folders)
        with reading(state) as (database, labels):
            self._recogniser = recogniser_for(database, self._profile, self._front_ends.first)
            GallerySync(database, labels, self._recogniser, self._front_ends.name).catch_up()
            self._roster = labels.roster

    def records(self, paths: Sequence[Path], progress: bool) -> Iterator[tuple[Path, Record]]:
        """With faces, nothing comes until every image has been seen, since each may help to name the rest."""
        faces = self._profile.faces.enabled
        numbers = {path: number for number, path in enumerate(paths)}
        waiting = []
        for path, (seen, looks) in map_images(paths, self._see, self.failed, progress or faces):
            if faces:
                waiting.append((path, seen, self._recogniser.add_looks(looks)))
            else:
                yield path, self._record(numbers[path], path, seen)
        for path, seen, sightings in waiting:
            seen.faces = [self._recogniser.face(sighting) for sighting in sightings]
            if seen.leave_out_features():
                seen.verdict = self._profile.theory.classify(seen.shapes)
            yield path, self._record(numbers[path], path, seen)

    def _see(self, _path: Path, image: Pixels) -> tuple[Observation, list[Any]]:
        profile, seen = self._profile, Observation()
        if profile.shapes.enabled:
            seen.shapes = find_shapes(image, profile.shapes, profile.areas)
            seen.verdict = profile.theory.classify(seen.shapes)
        if not profile.faces.enabled:
            return seen, []
        return seen, self._recogniser.read_still(image, seen.named_boxes(), self._front_ends.mine())

    def _record(self, number: int, path: Path, seen: Observation) -> Record:
        record = record_of(seen, self._roster, number, printable(path))
        why, concept = self._questions.why, self._questions.concept
        if why or concept:
            record["why"] = self._profile.theory.why(seen.shapes, concept) if seen.verdict else []
        for face in record["faces"] if why else ():
            reasons = reason_lines(self._recogniser.why(face["id"]), self._roster)
            record["why"] += [f"{face_words(face)} at {face['box']}:", *(f"  {line}" for line in reasons)]
        return record
