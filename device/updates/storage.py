"""Where a camera keeps its bundles and face models: a folder for each, named by its hash."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from ...engine.errors import FovealError
from ..protocol.updates import Job, Parcel, State
from ..store.database import Database, StoreError

NOTE = "updates"


class UpdateStatus(msgspec.Struct, frozen=True):
    """What outlives the process."""

    version: int = 1
    configured_key: str | None = None  # as the configuration had it when `key` was pinned
    key: str | None = None
    bundle: Parcel | None = None
    previous: Parcel | None = None
    job: Job | None = None
    state: State = "done"
    error: str | None = None
    exposed: bool = False  # to an unproven bundle: if a run finds this at its start, the last one crashed


class BundleStorage:
    """A file grows piece by piece, so a fetch goes on from where a restart cut it.

    A method raises `StoreError` if the disk refuses.
    """

    def __init__(self, state: Path, database: Database) -> None:
        self._folder, self._db = state / "updates", database

    def load(self) -> UpdateStatus:
        stored = self._db.note(NOTE, {})
        if stored.get("version", 0) > UpdateStatus().version:
            raise FovealError(f"The updates in {self._db.path} are from a newer Foveal. Upgrade to use them.")
        return msgspec.convert(stored, UpdateStatus)

    def save(self, status: UpdateStatus) -> None:
        self._db.set_note(NOTE, status)

    def folder_of(self, parcel: Parcel) -> Path:
        return self._folder / parcel.sha256

    def _source(self, parcel: Parcel) -> Path:
        """A face model that the camera has of its own is not fetched again."""
        from ..models import MODELS, find_model

        path = self.folder_of(parcel) / parcel.name
        known = (find_model(model) for model in MODELS if model.sha256 == parcel.sha256)
        return path if path.exists() else next(known, None) or path

    def held(self, parcel: Parcel) -> int:
        """How many of its bytes are here."""
        with self._explained():
            path = self._source(parcel)
            return path.stat().st_size if path.exists() else 0

    def read(self, parcel: Parcel) -> bytes:
        with self._explained():
            path = self._source(parcel)
            return path.read_bytes() if path.exists() else b""

    def append(self, parcel: Parcel, data: bytes) -> None:
        with self._explained():
            self.folder_of(parcel).mkdir(parents=True, exist_ok=True)
            with (self.folder_of(parcel) / parcel.name).open("ab") as file:
                file.write(data)
                if file.tell() >= parcel.size:  # a piece lost before then only spoils the hash
                    file.flush()
                    os.fsync(file.fileno())

    def discard(self, parcel: Parcel) -> None:
        with self._explained():
            (self.folder_of(parcel) / parcel.name).unlink(missing_ok=True)

    def keep_only(self, parcels: Iterable[Parcel]) -> None:
        for folder in set(self._folder.glob("*")) - set(map(self.folder_of, parcels)):
            shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"Cannot use {self._folder}: {error.strerror}.") from None
