"""Keeps a restored back-up from undoing a revocation, or a change of key or password."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ...device.ids import HUB
from ...device.store.database import Database
from ...engine.errors import FovealError
from ..config import STORE
from . import mosquitto
from .keys import NOTE
from .site import FOLDER, changing, read_site

if TYPE_CHECKING:
    from ..hub import Hub


def keep_present_access(state: Path, restored: "Hub") -> tuple[list[str], list[str], bool]:
    """If the back-up is of the very hub in `state`, what that has now is newer, and stays.

    Otherwise nothing knows what was revoked since. Returns the clients and the tokens that then come back,
    and whether a password does.
    """
    clients = _keep_clients(state, restored.folder)
    if _keep_keys(state / STORE, restored):
        return clients, [], False
    admission = restored.admission
    admission.sign_out_everywhere()
    return clients, [token["name"] for token in admission.tokens()], admission.has_password()


def _keep_keys(store: Path, restored: "Hub") -> bool:
    """A hub is known by its first signing key, which the back-up may be too early to hold."""
    with suppress(FovealError), Database(store, writable=False) as database:  # it may be damaged
        now, then = database.note(NOTE), restored.database.note(NOTE)
        if store.exists() and (then is None or (now and now["first"] == then["first"])):
            restored.database.set_note(NOTE, now)
            restored.admission.take_over(database)
            return True
    return False


def _keep_clients(state: Path, staged: Path) -> list[str]:
    if (then := read_site(staged)) is None:
        return []
    with suppress(FovealError):
        now = read_site(state)
        if now and now.authority == then.authority and (now.authority or now.url == then.url):
            shutil.rmtree(staged / FOLDER)
            return []
    return sorted(then.clients.keys() - {HUB}) if then.addresses else []  # else the owner's broker decides


def renew_broker_files(state: Path) -> None:
    """They name the state's folder and its owner, which may differ from those that were backed up."""
    if read_site(state):
        with changing(state):
            pass
        mosquitto.reload(state / FOLDER)
