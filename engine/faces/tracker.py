"""Tracks faces from frame to frame, using the cheapest evidence that leaves no doubt.

Template matching carries a face between detections. A detection near it corrects its place. An embedding
decides who is who only when those two disagree, when faces meet, or when a better view could settle a name.
"""

from dataclasses import replace
from typing import NamedTuple

from ..areas import is_masked
from ..picture import Picture, Pixels, size_of
from ..settings import Areas
from .alignment import align
from .attention import Attention
from .frontend import (
    Detection,
    FrontEnd,
    Rect,
    centre_of,
    iou,
    look_closely,
    same_place,
    share_inside,
    suppress_overlaps,
)
from .looks import Look, look_of
from .stills import SURE, confirmed
from .tilt import straightened
from .track import FaceTrack

MOST_FACES = 64
HIDDEN_SECONDS = 2.0  # how long a hidden face may take to come back as the same sighting
LONGEST_GAP = 10.0  # between frames, past which nobody is assumed to have stayed
UNCHANGED, SAME, SIMILAR = 0.96, 0.85, 0.55  # correlations of a patch
SAME_PERSON = 3.0  # log-odds, from similarity and continuity together
PADDING = 80  # people walk in at the edge, and whoever labels the crop should not see streaks
SPARE_VIEWS = 3  # embeddings a frame that could wait; the rest do, so a crowd cannot stall a frame


class Lead(NamedTuple):
    """Where a track's patch was found, and how well it matched."""

    match: float
    box: Rect


class FaceTracker:
    def __init__(self, front_end: FrontEnd, min_size: float, areas: Areas) -> None:
        self.tracks: list[FaceTrack] = []
        self._front_end, self._min_size, self._areas = front_end, min_size, areas
        self._attention: Attention | None = None

    def clear(self) -> list[FaceTrack]:
        """Ends every track, and starts afresh with the next frame."""
        ended, self.tracks, self._attention = self.tracks, [], None
        return ended

    def update(self, picture: Picture, time: float) -> list[FaceTrack]:
        """Moves the tracks on to this frame, and returns those that have ended."""
        ended = []
        if self._attention is None or self._attention.size != size_of(picture):
            ended = self.clear()
            self._attention = Attention(self._front_end, picture, self._min_size, self._areas)
        ended += [t for t in self.tracks if time - t.seen > (LONGEST_GAP if t.visible else HIDDEN_SECONDS)]
        self.tracks = [track for track in self.tracks if track not in ended]
        for track in ended:
            self._attention.look_again(track.box)

        leads = self._carry(picture, time)
        found = [face for lead in leads.values() if (face := self._glance(picture, lead.box))]
        carried = [track.box for track in self.tracks if track.visible]
        for face in suppress_overlaps(self._attention.find(picture, time)):
            known = carried + [other.box for other in found]
            if len(known) < MOST_FACES and self._wanted(face) and not _among(face, known):
                found += filter(None, [confirmed(self._front_end, picture, face)])
        found = [f for f in suppress_overlaps(found) if self._wanted(f) and not _among(f, carried)]
        self._identify(picture, time, self._continue(picture, time, found, leads), leads)
        self._coast(time, leads, self._attention)
        return ended

    def _glance(self, picture: Picture, box: Rect) -> Detection | None:
        front_end = self._front_end
        return look_closely(front_end, picture, box, glance=True) or look_closely(front_end, picture, box)

    def _wanted(self, face: Detection) -> bool:
        return face.box[2] >= self._min_size and not is_masked(self._areas, *centre_of(face.box))

    def _carry(self, picture: Picture, time: float) -> dict[FaceTrack, Lead]:
        """Moves each track whose patch matches well. Hides the others, and returns their leads."""
        leads = {}
        for track in self.tracks:
            if not track.visible and time - track.seen > 0.15:
                continue
            lead = Lead(*track.seek(picture, time))
            track.stirred |= lead.match < UNCHANGED
            fresh = time - track.detected < (0.25 if lead.match < UNCHANGED else 1.0)
            # Where faces meet, a patch may cling to the other one.
            fresh &= not (track.stirred and self._crowded(lead.box, track, time))
            if (
                track.visible
                and lead.match >= SAME
                and fresh
                and not track.wants_view(time, self._front_end.patience)
            ):
                track.move(lead.box, time)
            else:
                track.visible = False
                leads[track] = lead if lead.match >= 0.5 else Lead(lead.match, track.expected(time))
        return leads

    def _continue(
        self, picture: Picture, time: float, found: list[Detection], leads: dict[FaceTrack, Lead]
    ) -> list[Detection]:
        """Gives each detection to the track that it plainly continues. Returns those that need embedding."""
        rest, spare = [], SPARE_VIEWS
        for face in found:
            near = [
                track for track, lead in leads.items() if not track.visible and iou(lead.box, face.box) > 0.4
            ]
            track = max(near, key=lambda track: leads[track].match, default=None)
            crowded = self._crowded(face.box, track, time)
            if track is None or leads[track].match < (SAME if crowded else SIMILAR):
                rest.append(face)
            elif spare and track.wants_view(time, self._front_end.patience, face):
                rest.append(face)
                spare -= 1
            else:
                track.place(picture, face, time)
                track.suspect |= crowded
        return rest

    def _crowded(self, box: Rect, own: FaceTrack | None, time: float) -> bool:
        """Whether a face of about the same size, which could be mistaken for this one, is touching it."""
        others = (track.expected(time) for track in self.tracks if track is not own and time - track.seen < 1)
        return any(iou(other, box) > 0.03 and 2 / 3 < other[3] / box[3] < 1.5 for other in others)

    def _identify(
        self, picture: Picture, time: float, found: list[Detection], leads: dict[FaceTrack, Lead]
    ) -> None:
        """Embeds each face, and gives it to the track that it is surely of, or else to a new one."""
        found = [look_closely(self._front_end, picture, face.box) or face for face in found]
        crops = [align(picture, straightened(self._front_end, picture, face), PADDING) for face in found]
        shares = [share_inside(face.box, size_of(picture)) for face in found]
        views = [self._view(crop, share) for crop, share in zip(crops, shares, strict=True)]
        pairs = [
            (
                track.odds(self._front_end, view) + self._continuity(track, leads.get(track), face, time),
                index,
                track,
            )
            for index, (face, view) in enumerate(zip(found, views, strict=True))
            for track in self.tracks
            if not track.visible and track.could_reach(face.box, time)
        ]
        free = dict(enumerate(found))
        for odds, index, track in sorted(pairs, key=lambda pair: -pair[0]):
            if odds >= SAME_PERSON and index in free and not track.visible:
                track.place(picture, found[index], time)
                track.add_view(free.pop(index), time, views[index], crops[index])
        for index, face in free.items():
            if face.score >= SURE and shares[index] > 0.75 and len(self.tracks) < 2 * MOST_FACES:
                self.tracks.append(FaceTrack(picture, face, time, views[index], crops[index]))

    def _view(self, aligned: Pixels, share: float) -> Look:
        """`share` of the face is inside the frame."""
        view = look_of(self._front_end, aligned)
        return replace(view, quality=view.quality * max(share, 0.3), usable=view.usable and share > 0.85)

    def _continuity(self, track: FaceTrack, lead: Lead | None, face: Detection, time: float) -> float:
        """The log-odds that a face is a track's, before looking at who it is."""
        if lead is None or iou(lead.box, face.box) < 0.3:
            return -1.5
        if lead.match < SIMILAR or self._crowded(face.box, track, time):
            return 2.0
        return 4.5 if track.suspect else 6.0

    def _coast(self, time: float, leads: dict[FaceTrack, Lead], attention: Attention) -> None:
        """Keeps a face that the detector missed in view for a moment, if its patch still matches."""
        for track, lead in leads.items():
            if track.visible:
                continue
            taken = any(other.visible and iou(other.box, lead.box) for other in self.tracks)
            masked = is_masked(self._areas, *centre_of(lead.box))
            if lead.match >= 0.8 and time - track.detected < 1.5 and not taken and not masked:
                track.move(lead.box, time)
            else:
                attention.look_again(lead.box)


def _among(face: Detection, boxes: list[Rect]) -> bool:
    return any(same_place(face.box, box) for box in boxes)
