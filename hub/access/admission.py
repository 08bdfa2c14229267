"""Who may use the page and the API: sign-in links, sessions, the password and scripts' tokens.

Only hashes are stored, so the store or a back-up of it signs nobody in.
"""

import hashlib
import hmac
import secrets
import time
import unicodedata
from typing import Literal

from ...device.labels.names import tidy_name
from ...device.store.database import Database
from ...device.system.control import offered
from ...engine.errors import FovealError
from ..part import HubPart, NotFoundError, Row

Kind = Literal["link", "session", "token"]

LIFE: dict[Kind, float] = {"link": 3600, "session": 30 * 86_400, "token": float("inf")}  # seconds
MOST_KEYS = 1000  # of one kind
PASSWORD_LENGTHS = range(8, 1025)
SCRYPT = {"n": 2**14, "r": 8, "p": 5}  # 16 MB, which a Pi can spare

SCHEMA = """
CREATE TABLE IF NOT EXISTS page_keys (
    hash BLOB PRIMARY KEY, kind TEXT NOT NULL, name TEXT, made REAL NOT NULL) WITHOUT ROWID
"""


class Admission(HubPart):
    """`url` is where a browser finds the page. The server corrects it once it knows its port."""

    def __init__(self, database: Database, url: str) -> None:
        super().__init__(database)
        self.url = url
        database.define(SCHEMA)

    def grant(self, kind: Kind, name: str | None = None) -> str:
        """A new secret of 256 bits. The oldest links and sessions make way for it."""
        secret = secrets.token_hex(32)
        with self._db.lock, self._db.transaction():
            self._db.rows(
                "DELETE FROM page_keys WHERE hash IN "
                "(SELECT hash FROM page_keys WHERE kind = ? ORDER BY made DESC LIMIT -1 OFFSET ?)",
                (kind, MOST_KEYS - 1),
            )
            self._db.rows(
                "INSERT INTO page_keys VALUES (?, ?, ?, ?)", (_hash(secret), kind, name, time.time())
            )
        return secret

    def admits(self, kind: Kind, secret: str) -> bool:
        made = self._db.value("SELECT made FROM page_keys WHERE hash = ? AND kind = ?", (_hash(secret), kind))
        return made is not None and time.time() - made < LIFE[kind]

    def end_session(self, secret: str) -> None:
        with self._db.lock:
            self._db.rows("DELETE FROM page_keys WHERE hash = ?", (_hash(secret),))

    @offered
    def link(self) -> str:
        """A link that signs in for the next hour."""
        return f"{self.url}/sign-in?key={self.grant('link')}"

    @offered
    def sign_out_everywhere(self) -> None:
        """Ends every session and link. Scripts' tokens stay."""
        self._db.rows("DELETE FROM page_keys WHERE kind != 'token'")

    @offered
    def set_password(self, password: str) -> None:
        """Also signs out everywhere."""
        if len(password) not in PASSWORD_LENGTHS:
            raise FovealError(f"A password has {PASSWORD_LENGTHS[0]} to {PASSWORD_LENGTHS[-1]} characters.")
        salt = secrets.token_hex(16)
        stored = {"salt": salt, "scrypt": SCRYPT, "hash": _stretch(password, salt, SCRYPT)}
        with self._db.transaction():
            self._db.set_note("password", stored)
            self.sign_out_everywhere()

    def take_over(self, other: Database) -> None:
        """Admits whom another store does, and nobody else."""
        keys, password = other.rows("SELECT * FROM page_keys"), other.note("password")
        with self._db.transaction():
            self._db.rows("DELETE FROM page_keys")
            self._db.each("INSERT INTO page_keys VALUES (?, ?, ?, ?)", keys)
            self._db.set_note("password", password)

    def has_password(self) -> bool:
        return self._db.note("password") is not None

    def is_password(self, guess: str) -> bool:
        """Slow on purpose, so it does not hold the hub's lock."""
        stored = self._db.note("password")
        return bool(stored) and hmac.compare_digest(
            stored["hash"], _stretch(guess, stored["salt"], stored["scrypt"])
        )

    @offered
    def tokens(self) -> list[Row]:
        rows = self._db.rows("SELECT name, made FROM page_keys WHERE kind = 'token' ORDER BY name")
        return [{"name": name, "made": made} for name, made in rows]

    @offered
    def new_token(self, name: str) -> str:
        """A token for a script. It cannot be shown again."""
        name, taken = tidy_name(name), {token["name"] for token in self.tokens()}
        if name in taken:
            raise FovealError(f"There is a token called {name} already. Revoke it, or choose another name.")
        if len(taken) >= MOST_KEYS:
            raise FovealError(f"There are {MOST_KEYS} tokens, which is the limit. Revoke one first.")
        return self.grant("token", name)

    @offered
    def revoke_token(self, name: str) -> None:
        name = tidy_name(name)
        if not self._db.rows("DELETE FROM page_keys WHERE name = ? RETURNING 1", (name,)):
            raise NotFoundError(f"There is no token called {name}.")


def _hash(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()


def _stretch(password: str, salt: str, cost: dict[str, int]) -> str:
    typed = unicodedata.normalize("NFKC", password).encode()
    return hashlib.scrypt(typed, salt=salt.encode(), **cost).hex()
