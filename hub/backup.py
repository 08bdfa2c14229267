"""A hub's whole state as one tar file, and back."""

import os
import shutil
import sqlite3
import tarfile
from contextlib import closing, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import msgspec

from ..device.state import StateInUseError, WriterLock
from ..device.store.database import DamagedStoreError, Database
from ..device.store.labels import Labels
from ..engine.errors import FovealError
from .access.restoring import keep_present_access, renew_broker_files
from .config import STORE, HubConfig
from .hub import Hub

FORMAT = {"FOVEAL.backup": "1"}
SCRATCH = ".scratch-"


def back_up(folder: Path, out: Path) -> None:
    """The hub may be running. The file appears whole or not at all."""
    if not (folder / STORE).exists():
        raise FovealError(f"There is no hub in {folder}.")
    if out.resolve().is_relative_to(folder.resolve()):
        raise FovealError("Keep the back-up outside the hub's state.")
    if out.is_dir() or not out.parent.is_dir():
        raise FovealError(f"Cannot write {out}: give the name of a file in a folder that exists.")
    with TemporaryDirectory(prefix=SCRATCH, dir=out.parent) as scratch:
        store, archive = Path(scratch, STORE), Path(scratch, "archive")
        with Database(folder / STORE, writable=False) as database:
            database.rows("VACUUM INTO ?", (str(store),))
        archive.touch(mode=0o600)
        with archive.open("wb") as file:
            with tarfile.open(fileobj=file, mode="w", pax_headers=FORMAT, dereference=True) as tar:
                tar.add(store, STORE)
                for path in sorted(folder.rglob("*")):
                    name = path.relative_to(folder).as_posix()
                    if (path.is_file() or path.is_dir()) and not name.startswith((STORE, SCRATCH)):
                        tar.add(path, name, recursive=False)
            file.flush()
            os.fsync(file.fileno())
        archive.replace(out)


def restore(config: HubConfig, archive: Path, replace: bool) -> None:
    """Labels that the state has gained since are kept, so nobody who was forgotten comes back."""
    folder = config.folder
    try:
        lock = WriterLock(folder)
    except StateInUseError:
        raise FovealError(f"The hub in {folder} is running. Stop it first.") from None
    with lock, TemporaryDirectory(prefix=SCRATCH, dir=folder) as scratch:
        if (folder / STORE).exists() and not replace:
            raise FovealError(f"There is a hub in {folder} already. Add --replace to restore over it.")
        staged = Path(scratch)
        _unpack(archive, staged)
        with Hub(msgspec.structs.replace(config, state=staged), online=False) as hub:
            _carry_labels(folder / STORE, hub.labels)
        keep_present_access(folder, staged)
        for stale in folder.glob(f"{STORE}-*"):
            stale.unlink()
        _move(staged, folder)
        renew_broker_files(folder)


def _unpack(archive: Path, folder: Path) -> None:
    try:
        with tarfile.open(archive) as tar:
            version = tar.pax_headers.get(next(iter(FORMAT)))
            if version not in FORMAT.values():
                raise FovealError(
                    f"{archive} is {'from a newer Foveal' if version else 'not a back-up of a hub'}."
                )
            for member in tar:
                _unpack_member(tar, member, folder)
        with closing(sqlite3.connect(folder / STORE)) as store:
            whole = store.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
            store.execute("SELECT 1 FROM operations")
    except (tarfile.TarError, EOFError, sqlite3.DatabaseError):
        whole = False
    if not whole:
        raise FovealError(f"{archive} is not a whole back-up of a hub. Nothing was changed.")


def _unpack_member(tar: tarfile.TarFile, member: tarfile.TarInfo, folder: Path) -> None:
    """By hand, since Python 3.11.2 has no safe filter for `extract`."""
    name = PurePosixPath(member.name)
    if name.is_absolute() or ".." in name.parts or not (member.isfile() or member.isdir()):
        raise tarfile.TarError
    path = folder / name
    if content := tar.extractfile(member):
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)
            file.flush()
            os.fsync(file.fileno())
    else:
        path.mkdir(exist_ok=True)
    path.chmod(member.mode & 0o755)


def _carry_labels(store: Path, into: Labels) -> None:
    with suppress(DamagedStoreError), Database(store, writable=False) as database:
        labels = Labels(database)
        into.receive(labels.ledger.operations.values(), {}, "before restoring")
        crops = {face: crop for face in into.missing if (crop := labels.faces.crop(face))}
        into.receive((), crops, "before restoring")


def _move(staged: Path, folder: Path) -> None:
    """The store goes last. All becomes the state's owner's, even when root restores it."""
    owner = folder.stat()
    for path in sorted(staged.rglob("*"), key=lambda path: (path.name == STORE, path)):
        target = folder / path.relative_to(staged)
        if not path.is_dir():
            path.replace(target)
        elif not target.exists():
            target.mkdir()
            shutil.copymode(path, target)
        if os.geteuid() == 0:
            os.chown(target, owner.st_uid, owner.st_gid)
