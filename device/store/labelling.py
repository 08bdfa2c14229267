"""The changes to labels that a camera and the hub both offer to commands."""

from ...engine.faces.values import Keepsake
from ..ids import new_id
from ..labels.names import tidy_name
from ..labels.requests import Request, request_of
from ..system.control import Service, offered
from .database import Database
from .labels import Labels


class LabelService(Service):
    def __init__(self, database: Database, labels: Labels) -> None:
        super().__init__(database)
        self._labels = labels

    @offered
    def label(
        self,
        op: str = "name",
        id: str | list[str] | None = None,  # noqa: A002 (the key of a label message)
        name: str | None = None,
        to: str | None = None,
        label: str | None = None,
        request: str | int | None = None,
    ) -> str:
        """Takes the keys of a label message. Returns the label's id once it is on disk."""
        return self._labels.submit(request_of(op=op, id=id, name=name, to=to, label=label, request=request))

    @offered
    def enrol(self, name: str, photos: list[Keepsake], front_end: str) -> tuple[str, list[str]]:
        """Labels photos as one person. Returns the label's id, and who else has one of those photos.

        A photo that was enrolled before is not kept twice, unless somebody else would lose it.
        """
        name, roster, stored = tidy_name(name), self._labels.roster, self._labels.faces
        faces, others = [], set()
        with self._db.transaction():
            for photo in photos:
                same = stored.with_crop(photo.crop)
                owner = roster.person(roster.label(same or "").person)
                if owner and owner is not roster.called(name):
                    others.add(owner.name)
                    same = None
                faces.append(same or new_id())
                stored.keep_with_memo(faces[-1], photo, front_end)
        return self._labels.submit(Request("name", tuple(faces), name)), sorted(others)
