"""Opening the SQLite file safely, and transactions on it."""

import logging
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from ...engine.errors import FovealError
from ..system.files import Closing, give_to_owner

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class StoreError(FovealError):
    """The disk refused, and the transaction was undone. Trying later may work."""


class DamagedStoreError(FovealError):
    """The file is not whole. Opening it for writing sets it aside."""


class Database(Closing):
    """One connection that any thread may use. A transaction is on disk when its block ends.

    Threads that also share what is kept in memory beside the store take turns by `lock`. `damage` is set
    once any of them has met some.
    """

    def __init__(self, path: Path | None, writable: bool = True, check: bool = True) -> None:
        """With no path, or no file to read, the database is empty and in memory.

        A writer first reads the whole file for damage, unless `check` is off.
        """
        self._check = check
        self.path = path if path and (writable or path.exists()) else None
        self.writable = writable or self.path is None
        self.lock, self._busy = threading.RLock(), threading.RLock()
        try:
            self._open()
        except DamagedStoreError:
            if not (writable and path):
                raise
            words = "%s was damaged, so a new store is started. It is kept as %s until somebody is forgotten."
            log.error(words, path, _set_aside(path))
            self._open()

    def _open(self) -> None:
        self.damage: DamagedStoreError | None = None
        if self.path and self.writable and not self.path.exists():
            self.path.touch(mode=0o600)
            give_to_owner(self.path, self.path.parent)
        try:
            self._connection = sqlite3.connect(
                self.path or ":memory:", timeout=10, isolation_level=None, check_same_thread=False
            )
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from None
        try:
            self._prepare()
        except FovealError:
            self._connection.close()
            raise

    def _prepare(self) -> None:
        version = self.value("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise FovealError(f"{self.path} is in format {version}, from a newer Foveal. Upgrade to open it.")
        self.rows("PRAGMA temp_store = MEMORY")
        if self.writable:
            if self._check and self.value("PRAGMA quick_check(1)") != "ok":
                raise DamagedStoreError(f"{self.path} is damaged.")
            for pragma in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON"):
                self.rows(f"PRAGMA {pragma}")
            self.rows("PRAGMA journal_size_limit = 4194304")
            if not self.value("PRAGMA user_version"):  # a file just switched to WAL must be read again
                self.rows(f"PRAGMA user_version = {FORMAT_VERSION}")
            self.scrub()  # in case the last run died between forgetting somebody and doing so
        self.define("CREATE TABLE IF NOT EXISTS notes (key TEXT PRIMARY KEY, value BLOB) WITHOUT ROWID")

    def define(self, schema: str) -> None:
        """Runs `CREATE ... IF NOT EXISTS` statements, separated by semicolons."""
        if self.writable:
            with self.transaction():
                for statement in schema.split(";"):
                    self.rows(statement)

    def _explained(self, error: sqlite3.DatabaseError) -> Exception:
        if getattr(error, "sqlite_errorname", "").startswith(DAMAGE):
            self.damage = DamagedStoreError(f"{self.path} is damaged: {error}.")
            return self.damage
        if isinstance(error, sqlite3.OperationalError):
            return StoreError(f"Cannot use {self.path}: {error}.")
        return error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. One inside another is part of it."""
        try:
            with self._busy:
                if self._connection.in_transaction:
                    yield
                    return
                self._connection.execute("BEGIN")
                with self._connection:
                    yield
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from None

    def rows(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        """Runs one statement, and returns its rows."""
        try:
            with self._busy:
                return self._connection.execute(sql, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from None

    def value(self, sql: str, values: Sequence[object] = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, values)
        return rows[0][0] if rows else None

    def each(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        """Runs one statement for each row of values."""
        with self.transaction():
            self._connection.executemany(sql, rows)

    def note(self, key: str, default: Any = None) -> Any:
        """A small JSON value that `set_note` kept."""
        stored = self.value("SELECT value FROM notes WHERE key = ?", (key,))
        return default if stored is None else msgspec.json.decode(stored)

    def set_note(self, key: str, value: Any) -> None:
        self.rows("REPLACE INTO notes VALUES (?, ?)", (key, msgspec.json.encode(value)))

    def scrub(self) -> None:
        """Empties the write-ahead log, where deleted rows otherwise linger. Not for use in a transaction."""
        if self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            log.warning("Another program is reading %s, so deleted data may linger beside it.", self.path)

    def drop_damaged(self) -> None:
        """Deletes the files that were set aside, since one person cannot be erased from them."""
        for copy in self.path.parent.glob(f"{self.path.name}.damaged-*") if self.path else ():
            copy.unlink()

    def close(self) -> None:
        with self._busy:
            self._connection.close()


def listed(ids: Iterable[str]) -> tuple[str, tuple[str]]:
    """What follows IN, for any number of ids, and the value to bind to it."""
    return "(SELECT value FROM json_each(?))", (msgspec.json.encode(list(ids)).decode(),)


def _set_aside(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.damaged-{number}") for number in count(1))
    kept = next(name for name in names if not name.exists())
    for suffix in ("-wal", "-shm", ""):
        if (part := Path(f"{path}{suffix}")).exists():
            part.rename(f"{kept}{suffix}")
    return kept
