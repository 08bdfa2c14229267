"""Closing things, and writing files that a crash or a `sudo` must not spoil."""

import os
from pathlib import Path
from typing import Self


class Closing:
    """A context manager that calls `close`."""

    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def write_whole(path: Path, data: bytes, mode: int = 0o600, owner_of: Path | None = None) -> None:
    """Replaces the file at one stroke or not at all. Nobody else can read a part of it."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        partial.touch(0o600)
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.chmod(mode)
        if owner_of:
            give_to_owner(partial, owner_of)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def give_to_owner(path: Path, folder: Path) -> None:
    """What root writes for an installed service must be the service's own."""
    if os.geteuid() == 0:
        owner = folder.stat()
        os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)
