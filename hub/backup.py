"""A hub's whole state as one file, and back. The file is a copy of the store, with `access/` in a table."""

import shutil
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from ..device.store.database import DamagedStoreError, Database
from ..device.store.location import StateInUseError, WriterLock
from ..device.system.files import give_to_owner, write_whole
from ..engine.errors import FovealError
from .access.site import FILE, FOLDER
from .config import STORE, HubConfig, check_has_hub

if TYPE_CHECKING:
    from .hub import Hub

VERSION = 1
SCRATCH = ".scratch-"

SCHEMA = """
CREATE TABLE backup (version INTEGER NOT NULL, made REAL NOT NULL);
CREATE TABLE backup_files (name TEXT NOT NULL, content BLOB NOT NULL)
"""


class Revived(NamedTuple):
    """The credentials that a back-up has brought back, though they may have been revoked since `made`."""

    made: float
    clients: list[str]
    tokens: list[str]
    password: bool


def back_up(folder: Path, out: Path, replace: bool = False) -> None:
    """The hub may be running. The file appears whole or not at all."""
    check_has_hub(folder)
    if out.resolve().is_relative_to(folder.resolve()):
        raise FovealError("Keep the back-up outside the hub's state.")
    if out.is_dir() or not out.parent.is_dir():
        raise FovealError(f"Cannot write {out}: give the name of a file in a folder that exists.")
    if out.exists() and not replace:
        raise FovealError(f"{out} exists. Give another name, or add --replace to write over it.")
    # The broker's other files follow from the first.
    files = [path for path in (folder / FOLDER / FILE, *folder.glob(f"{FOLDER}/extra/*")) if path.is_file()]
    with TemporaryDirectory(prefix=SCRATCH, dir=out.parent) as scratch:
        (copy := Path(scratch, STORE)).touch(mode=0o600)
        try:
            with closing(sqlite3.connect(folder / STORE)) as store, closing(sqlite3.connect(copy)) as saved:
                store.backup(saved)
                saved.executescript(f"PRAGMA journal_mode = DELETE; {SCHEMA}")
                saved.execute("INSERT INTO backup VALUES (?, ?)", (VERSION, time.time()))
                rows = [(path.relative_to(folder).as_posix(), path.read_bytes()) for path in files]
                saved.executemany("INSERT INTO backup_files VALUES (?, ?)", rows)
                saved.commit()
        except sqlite3.DatabaseError as error:
            raise FovealError(f"Cannot back {folder / STORE} up in {out}: {error}.") from None
        copy.replace(out)


def restore(config: HubConfig, archive: Path, replace: bool) -> Revived:
    """Labels that the state has gained since are kept, so nobody who was forgotten comes back."""
    from .access.restoring import keep_present_access, renew_broker_files
    from .hub import Hub

    folder = config.folder
    try:
        lock = WriterLock(folder)
    except StateInUseError:
        raise FovealError(f"The hub in {folder} is running. Stop it first.") from None
    with lock, TemporaryDirectory(prefix=SCRATCH, dir=folder) as scratch:
        if (folder / STORE).exists() and not replace:
            raise FovealError(f"There is a hub in {folder} already. Add --replace to restore over it.")
        made = _unpack(archive, staged := Path(scratch))
        with Hub(msgspec.structs.replace(config, state=staged), online=False) as hub:
            _carry_labels(folder / STORE, hub)
            revived = Revived(made, *keep_present_access(folder, hub))
        for stale in folder.glob(f"{STORE}-*"):
            stale.unlink()
        _move(staged, folder)
        renew_broker_files(folder)
    return revived


def _unpack(archive: Path, folder: Path) -> float:
    """Returns when the back-up was made."""
    (folder / STORE).touch(mode=0o600)
    shutil.copyfile(archive, folder / STORE)
    try:
        with closing(sqlite3.connect(folder / STORE)) as store:
            [(version, made)] = store.execute("SELECT version, made FROM backup")
            if version != VERSION:
                raise FovealError(f"{archive} is from a newer Foveal. Upgrade to restore it.")
            if store.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise ValueError
            for name, content in store.execute("SELECT name, content FROM backup_files"):
                (path := folder / name).resolve().relative_to((folder / FOLDER).resolve())  # or it raises
                path.parent.mkdir(parents=True, exist_ok=True)
                write_whole(path, content)
            store.executescript("PRAGMA secure_delete = ON; DROP TABLE backup; DROP TABLE backup_files")
    except (sqlite3.DatabaseError, TypeError, ValueError):
        raise FovealError(f"{archive} is not a whole back-up of a hub. Nothing was changed.") from None
    return float(made)


def _carry_labels(store: Path, hub: "Hub") -> None:
    from ..device.store.labels import Labels

    with suppress(DamagedStoreError), Database(store, writable=False) as database:
        labels, into = Labels(database), hub.labels
        into.receive(labels.ledger.operations.values(), {}, "before restoring")
        crops = {face: crop for face in into.missing if (crop := labels.faces.crop(face))}
        into.receive((), crops, "before restoring")


def _move(staged: Path, folder: Path) -> None:
    """The store goes last."""
    for path in sorted(staged.rglob("*"), key=lambda path: (path.name == STORE, path)):
        target = folder / path.relative_to(staged)
        if path.is_dir():
            target.mkdir(mode=0o700, exist_ok=True)
        else:
            path.replace(target)
        give_to_owner(target, folder)
