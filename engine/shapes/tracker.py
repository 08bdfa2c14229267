# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return, has-type"
"""Tracks shapes from frame to frame: last frame's shapes are this frame's conjectures."""

from collections.abc import Callable
from math import isfinite

import cython
from cython.cimports.foveal.engine.shapes.changes import Changes, search_about, search_changes
from cython.cimports.foveal.engine.shapes.deduplicate import iou, put
from cython.cimports.foveal.engine.shapes.forms import shift
from cython.cimports.foveal.engine.shapes.nesting import tidy
from cython.cimports.foveal.engine.shapes.records import (
    MAX_FORMS,
    Form,
    Point,
    between,
    contrast,
    minus,
    moved,
    point,
)
from cython.cimports.foveal.engine.shapes.report import shape_of
from cython.cimports.foveal.engine.shapes.search import Search
from cython.cimports.foveal.engine.shapes.verification import (
    is_unmoved,
    mark_form,
    match_cost,
    relocate,
    witness,
)

from ..errors import FovealError
from ..picture import Picture
from ..settings import Areas, ShapeSettings
from .values import Shapes

HIDDEN_SECONDS = 1.0  # a shape ends once it has been out of sight for this long,
HIDDEN_FRAMES = 3  # and for this many frames
CONFIRMING_FRAMES = 2
RETRACE_FRAMES = 16  # probes cannot see a new corner, so a moving outline is traced again this often


class ShapeTrack:
    """One shape over time. It has a `key` from when it is first reported until it ends."""

    def travel(self, time: float) -> Point:
        """How far it is expected to have gone since it was seen."""
        seconds = min(max(time - self.seen, 0.0), 2.0)
        return point(self.velocity.x * seconds, self.velocity.y * seconds)

    def move(self, search: Search, form: Form, time: float) -> None:
        """Takes on the form in which it has been found."""
        if self.sightings and time > self.seen + 1e-3:
            velocity = moved(point(0, 0), minus(form.centre, self.form.centre), 1 / (time - self.seen))
            self.velocity = between(self.velocity, velocity, 0.7 if self.sightings > 1 else 1.0)
        self.form = form[0]
        if self.sightings and contrast(form.colour, self.named) < 12:
            self.form.colour = self.named  # or its name would flicker between two colours
        self.named = self.form.colour
        for number in range(12):
            self.witnesses[number] = witness(search.frame, form, number)
        self.shape = None


class ShapeTracker:
    """Gives each shape an id, which it keeps while it moves or is briefly hidden.

    `present` holds the ids that are confirmed and not yet ended, whether in view or not.
    """

    def __init__(self, settings: ShapeSettings, areas: Areas, new_id: Callable[[], str]) -> None:
        self._settings, self._areas, self._new_id = settings, areas, new_id
        self._tracks: list[ShapeTrack] = []
        self._changes = None
        self.present: frozenset[str] = frozenset()

    def update(self, picture: Picture, time: float) -> Shapes:
        """The shapes in view. `time` is in steady seconds.

        A shape that has not moved is the same object as in the last frame: do not change it.
        """
        if not isfinite(time):
            raise FovealError(f"A frame's time must be a number of seconds, not {time}.")
        if not self._settings.enabled:
            return Shapes()
        search = Search(picture, None, self._noise if self._frames % RETRACE_FRAMES else None)
        self._noise, self._frames = search.lattice.noise, self._frames + 1
        changes = self._changes
        if changes is None or (changes.width, changes.height) != (search.frame.width, search.frame.height):
            self._changes = Changes(search)
            search.everywhere()
        elif search.is_noisy():
            search.everywhere()
        else:
            self._follow(search, time)
        self._match(search, time)
        return self._report(search, time)

    def _follow(self, search: Search, time: float) -> None:
        """Verifies the known shapes, then searches for those that were lost and for new ones."""
        for index in range(len(self._tracks)):
            _verify(self._tracks[index], index, search, time)
        for track in self._tracks:
            _seek(track, search, time)
        changes = self._changes
        with cython.nogil:
            search_changes(changes, search)
        for index in range(len(self._tracks)):
            _fall_back(self._tracks[index], index, search)
        with cython.nogil:
            tidy(search.frame, search.forms)

    def _match(self, search: Search, time: float) -> None:
        """Greedy association: each form goes to its own track, else the best lost one, else a new one."""
        for track in self._tracks:
            track.in_view = False
        for index in range(search.forms.count):
            if search.forms.at[index].track >= 0:
                track = self._tracks[search.forms.at[index].track]
                track.in_view = True
        for _, found, lost in sorted(_pairings(self._tracks, search, time)):
            track = self._tracks[lost]
            if search.forms.at[found].track < 0 and not track.in_view:
                search.forms.at[found].track, track.in_view = lost, True
        for index in range(search.forms.count):
            form = cython.address(search.forms.at[index])
            if form.track < 0:
                form.track = len(self._tracks)
                self._tracks.append(ShapeTrack())
            track = self._tracks[form.track]
            if not (track.unmoved and track.form.area == form.area):
                track.move(search, form, time)
            track.unmoved = False
            track.in_view, track.seen, track.sightings = True, time, track.sightings + 1

    def _report(self, search: Search, time: float) -> Shapes:
        shapes = Shapes([], [], search.frame.reads, search.cut_short)
        kept = []
        for track in self._tracks:
            if track.in_view and track.shape is None:
                smallest = self._settings.min_size * (0.85 if track.key else 1.0)
                track.shape = shape_of(cython.address(track.form), smallest, self._areas)
            if track.in_view and track.shape is not None:
                self._show(track, time)
                shapes.add(track.shape)
            elif track.key:
                self._miss(track, time)
            if track.in_view or track.key:
                kept.append(track)
        self._tracks = kept[:MAX_FORMS]
        for track in kept[MAX_FORMS:]:
            self.present -= {track.key}
        return shapes

    def _show(self, track: ShapeTrack, time: float) -> None:
        track.shape.id = track.key = track.key or self._new_id()
        track.shown, track.absences = time, 0
        if track.sightings >= CONFIRMING_FRAMES and track.key not in self.present:
            self.present |= {track.key}

    def _miss(self, track: ShapeTrack, time: float) -> None:
        track.absences += 1
        patient = track.key in self.present and time - track.shown <= HIDDEN_SECONDS
        if track.absences >= HIDDEN_FRAMES and not patient:
            self.present -= {track.key}
            track.key = ""


def _verify(track: ShapeTrack, number: int, search: Search, time: float) -> None:
    """Adds the track's form to the search's if the pixels bear it out. Otherwise it is left in doubt."""
    form, guess = cython.address(track.form), cython.address(track.guess)
    track.unmoved = track.in_view and is_unmoved(search.frame, form, track.witnesses)
    if track.unmoved:
        track.guess, track.velocity, track.kept = track.form, point(0, 0), 1
    else:
        track.kept = relocate(search.frame, form, track.travel(time), guess)
    unsure = guess.cut or guess.inferred_corners or track.kept < 0.9 or track.sightings % RETRACE_FRAMES == 0
    track.doubted = unsure and not track.unmoved
    if not track.doubted:
        _keep(guess, number, search)
        mark_form(search.lattice, guess)


def _keep(form: Form, number: int, search: Search) -> None:
    form.track, form.fresh = number, False
    put(search.forms, search.forms.count, form)


def _seek(track: ShapeTrack, search: Search, time: float) -> None:
    """Traces again where a doubted shape should be."""
    if track.doubted and track.in_view:
        expected = track.form
        shift(cython.address(expected), track.travel(time))
        search_about(search, cython.address(expected), 4)


def _fall_back(track: ShapeTrack, number: int, search: Search) -> None:
    """Keeps the probes' fit of a doubted shape that no trace found."""
    if not track.doubted or track.kept < 0.65:
        return
    for index in range(search.forms.count):
        form = cython.address(search.forms.at[index])
        if iou(form, cython.address(track.guess)) > 0.7:
            return
    _keep(cython.address(track.guess), number, search)


def _pairings(tracks: list[ShapeTrack], search: Search, time: float) -> list[tuple[float, int, int]]:
    """The match_cost, form and track of each likely pair of a new form and a lost track."""
    pairs = []
    for number, track in enumerate(tracks):
        for index in range(0 if track.in_view else search.forms.count):
            form = cython.address(search.forms.at[index])
            cost = match_cost(cython.address(track.form), track.travel(time), form) if form.track < 0 else 9.0
            if cost < 1:
                pairs.append((cost, index, number))
    return pairs
