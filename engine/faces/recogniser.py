"""Faces in, names out: joins tracking, labels and the Markov logic network."""

import math
import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace

from msgspec.structs import replace as changed

from ..areas import zones_at
from ..errors import FovealError
from ..markov import Network, Reason, Rules, Snapshot, Weights
from ..picture import Picture, size_of
from ..settings import Areas, FaceSettings
from .alignment import to_jpeg
from .cues import Beside, clothes, concepts_beside, time_of_day
from .frontend import FrontEnd, centre_of, check_picture, inside
from .labelling import Labelling
from .looks import NOWHERE, Look, from_memo, look_of_crop, to_memo
from .photos import looks_in
from .rules import EVIDENCE, builtin_rules
from .sighting import Sighting
from .track import FaceTrack
from .tracker import MOST_FACES, FaceTracker
from .values import Change, Example, Face, Keepsake, Phase

CAPACITY = 2000  # unlabelled sightings that a camera reasons over
_KEEPSAKES = 4 * MOST_FACES  # of ended sightings
_UNREAD = 50_000  # changes that wait for a caller who never asks


class Recogniser:
    """People and sightings are opaque ids. Use it from one thread, except for `read_still`."""

    def __init__(
        self,
        front_end: FrontEnd,
        rules: Rules | None = None,
        settings: FaceSettings = FaceSettings(),  # noqa: B008 (frozen)
        areas: Areas = Areas(),  # noqa: B008 (frozen)
        new_id: Callable[[], str] = lambda: uuid.uuid4().hex,
        weights: Weights | None = None,
    ) -> None:
        rules = rules or builtin_rules()
        rules.check_evidence(EVIDENCE)
        self.front_end = front_end
        self._min_size, self._areas, self._new_id = settings.min_size, areas, new_id
        self._network = Network(rules, weights, CAPACITY, settings.keep_days * 86400)
        self._labelling = Labelling(front_end, self._network)
        self._held = self._labelling.held
        self._tracker = FaceTracker(front_end, settings.min_size, areas)
        self._live: dict[str, FaceTrack] = {}
        self._ended: dict[str, Keepsake] = {}
        self._changes: dict[tuple[str, Phase], Change] = {}
        self._start: float | None = None
        self._now = 0.0  # seconds since the first frame, so that faces can be taught before it

    def watch(
        self, picture: Picture, time: float, hour: float | None = None, beside: Beside = ()
    ) -> list[Face]:
        """The faces in the next frame of a video.

        `time` is in steady seconds. `hour` is the local time of day, or None until the clock is trusted.
        """
        if not math.isfinite(hour or 0):
            raise FovealError(f"The hour must be a number, not {hour}.")
        check_picture(picture)
        self.front_end.prepare()  # at the first frame, and not while the first visitor walks by
        self.wait_until(time)
        for track in self._tracker.update(picture, self._now):
            self._end(track)
        visible = [track for track in self._tracker.tracks if track.visible]
        for track in visible:
            self._note_cues(track, picture, hour, beside, visible)
        born = [track for track in visible if track.fresh and self._take_in(track)]
        shown = {track.id: track for track in visible if track.id is not None}
        self._note_company([face for face in self._live if face in shown])
        for face in self._network.fade(self._now, self._live):
            self.drop(face)
        self._settle()
        for track in born:
            self._announce("new", track.id)
        for face, track in shown.items():
            track.doubt = self._labelling.doubt(self._held[face])
        return [self._face(face) for face in shown]

    def wait_until(self, time: float) -> None:
        """Moves the clock on with no frame, so that faces taught later count as seen later. None expires."""
        if not math.isfinite(time):
            raise FovealError(f"The time must be a number of seconds, not {time}.")
        self._start = time if self._start is None else self._start
        self._now = max(self._now, time - self._start)

    def _note_cues(
        self, track: FaceTrack, picture: Picture, hour: float | None, beside: Beside, visible: list[FaceTrack]
    ) -> None:
        old = cues = track.look.cues
        others = [other.box for other in visible if other is not track]
        if track.fresh and (dress := clothes(picture, track.box, others))[0]:
            cues = changed(cues, torso=dress[0], wears=dress[1])
        if beside:
            cues = changed(cues, beside=concepts_beside(track.box, others, beside) or cues.beside)
        zones = zones_at(self._areas, *centre_of(track.box))
        cues = changed(cues, zones=zones or cues.zones, time_of_day=time_of_day(hour))  # the last zone tells
        track.look = replace(track.look, box=inside(track.box, size_of(picture)), cues=cues)
        track.fresh |= cues != old or zones != track.zones
        track.zones = zones

    def _take_in(self, track: FaceTrack) -> bool:
        """Passes a track's new look on, unless it is known to be no face. Tells if it is a new sighting."""
        track.fresh = False
        sighting = None if track.id is None else self._held[track.id]
        labelled = sighting is not None and sighting.person is not None
        track.choose_look((lambda _: 0.0) if labelled else self._labelling.gallery.best_odds)
        if not labelled and self._labelling.gallery.is_false(track.look):
            self._end(track)
            return False
        if sighting is not None:
            sighting.look, sighting.time, sighting.zones = track.look, self._now, track.zones
            self._labelling.put(sighting)
            return False
        track.id = self._new_id()
        self._live[track.id] = track
        self._labelling.put(Sighting(track.id, track.look, self._now, track.zones, public=False))
        return True

    def _note_company(self, faces: list[str]) -> None:
        """`faces` are in one frame, oldest first."""
        for index, face in enumerate(faces):
            sighting = self._held[face]
            if len(sighting.together) < 2 * MOST_FACES and not sighting.together.issuperset(faces[:index]):
                sighting.together.update(faces[:index])
                self._labelling.put(sighting)

    def _end(self, track: FaceTrack) -> None:
        if (face := track.id) is None:
            return
        self._settle()
        self._announce("end", face)
        sighting = self._held[face]
        sighting.answer, sighting.time = self._face(face), track.seen
        sighting.look = replace(sighting.look, box=track.look.box)
        self._labelling.put(sighting)
        self._ended[face] = self._keepsake(track)
        if len(self._ended) > _KEEPSAKES:
            del self._ended[next(iter(self._ended))]
        del self._live[face]
        track.id = None

    def end_all(self) -> None:
        """The source has ended."""
        for track in self._tracker.clear():
            self._end(track)

    def read_still(
        self, picture: Picture, beside: Beside = (), front_end: FrontEnd | None = None
    ) -> list[Look]:
        """The costly half of `add_still`. Any thread may call it, with its own front end of the same kind."""
        return looks_in(front_end or self.front_end, picture, self._min_size, self._areas, beside)

    def add_looks(self, looks: Sequence[Look]) -> list[str]:
        """Adds the faces of one still, as `read_still` gave them, and returns their ids."""
        faces: list[str] = []
        for look in looks:
            if not self._labelling.gallery.is_false(look):
                face = self._new_id()
                self._labelling.put(
                    Sighting(face, look, self._now, look.cues.zones, together=set(faces[-MOST_FACES:]))
                )
                faces.append(face)
        return faces

    def add_still(self, picture: Picture, beside: Beside = ()) -> list[str]:
        """Adds the faces of a picture that is unrelated to the last. Ask for `face` once all are in."""
        return self.add_looks(self.read_still(picture, beside))

    def __contains__(self, face: str) -> bool:
        """Whether `face` and `why` can answer for this id."""
        return face in self._network

    def face(self, face: str) -> Face:
        self._settle()
        return self._face(self._sighting(face).id)

    def why(self, face: str) -> list[Reason]:
        """What speaks for and against its likeliest person, weightiest first."""
        self._settle()
        return self._labelling.why(self._sighting(face))

    def changes(self) -> list[Change]:
        """What has happened since the last call, in order. Ended sightings may still be renamed."""
        self._settle()
        changes, self._changes = self._changes, {}
        return list(changes.values())

    def keepsake(self, face: str) -> Keepsake | None:
        """The best view of a sighting that is in view or has just ended."""
        return self._keepsake(self._live[face]) if face in self._live else self._ended.get(face)

    def teach(self, example: Example) -> bytes:
        """States all that is known of one face, in place of what was stated before. Returns its memo."""
        if example.age is not None and not math.isfinite(example.age):
            raise FovealError(f"The age of a face must be a number of seconds, not {example.age}.")
        look = self._look_for(example)
        sighting = self._held.get(example.id)
        if sighting is None:
            time, dated = self._now - max(example.age or 0, 0), example.age is not None
            public = example.person is None or look.box != NOWHERE
            sighting = Sighting(example.id, look, time, look.cues.zones, dated, public=public)
        if not example.is_face and example.id in self._live:
            self._end(self._live[example.id])
        if not (example.is_face and sighting.is_face):
            self._recheck_tracks()
        sighting.look = look
        self._labelling.label(sighting, example.person, example.not_people, example.is_face)
        return to_memo(self.front_end, look)

    def _look_for(self, example: Example) -> Look:
        if example.id in self._live:
            return self._live[example.id].look
        if example.memo and (look := from_memo(self.front_end, example.memo)):
            return look
        if example.crop:
            return look_of_crop(self.front_end, example.crop)
        if example.id in self._held:
            return self._held[example.id].look
        raise FovealError(f"Face {example.id} has no crop, and no memo that this front end can read.")

    def _recheck_tracks(self) -> None:
        for track in self._tracker.tracks:
            track.fresh = True

    def drop(self, face: str) -> None:
        """Forgets one face altogether. If it is in view it ends, and comes back as a new sighting."""
        if face in self._live:
            self._end(self._live[face])
            self._recheck_tracks()
        elif face in self._held and not self._held[face].is_face:
            self._recheck_tracks()
        self._labelling.drop(face)
        self._ended.pop(face, None)
        self._changes.pop((face, "update"), None)

    def sightings_of(self, person: str) -> list[str]:
        """The faces now labelled as, or believed to be, this person."""
        self._settle()
        return [s.id for s in self._held.values() if s.is_face and s.answer and s.answer.person == person]

    def forget(self, person: str) -> None:
        """Erases the person: their faces, labelled or believed, their weights, and every mention of them."""
        for face in self.sightings_of(person):
            self.drop(face)
        for sighting in self._held.values():
            if person in sighting.not_people:
                self._labelling.label(sighting, sighting.person, sighting.not_people - {person}, True)
        self._network.remove_person(person)

    def snapshot(self) -> Snapshot:
        """What `markov.learn_weights` needs."""
        self._settle()
        return self._labelling.snapshot()

    def set_weights(self, weights: Weights | None) -> None:
        self._network.set_weights(weights)

    def _sighting(self, face: str) -> Sighting:
        if face not in self:
            raise FovealError(f"No face {face} is held: it has expired, or was never seen here.")
        return self._held[face]

    def _face(self, face: str) -> Face:
        answer = self._held[face].answer
        assert answer is not None  # every sighting has one once settled
        return replace(answer, box=self._live[face].look.box) if face in self._live else answer

    def _keepsake(self, track: FaceTrack) -> Keepsake:
        return Keepsake(to_jpeg(track.aligned), to_memo(self.front_end, track.look))

    def _settle(self) -> None:
        for sighting in self._labelling.settle():
            if sighting.public:
                self._announce("update", sighting.id)

    def _announce(self, phase: Phase, face: str | None) -> None:
        """A later update of one sighting replaces an unread one."""
        assert face is not None
        self._held[face].public = True
        self._changes.pop((face, phase), None)
        self._changes[face, phase] = Change(phase, self._face(face))
        if len(self._changes) > _UNREAD:
            del self._changes[next(iter(self._changes))]
