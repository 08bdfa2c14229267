"""Keeps a restored back-up from undoing a revocation, or a change of key."""

import shutil
from contextlib import suppress
from pathlib import Path

from ...device.store.database import Database
from ...engine.errors import FovealError
from ..config import STORE
from . import mosquitto
from .keys import NOTE
from .site import FOLDER, changing, read_site


def keep_present_access(state: Path, staged: Path) -> None:
    """If the back-up in `staged` is of this very hub, what the hub has now is newer, and stays."""
    with suppress(FovealError), Database(state / STORE, writable=False) as database:  # it may be damaged
        present = database.note(NOTE)
        with Database(staged / STORE) as restored:
            if present and restored.note(NOTE, present)["first"] == present["first"]:
                restored.set_note(NOTE, present)
    with suppress(FovealError):
        now, then = read_site(state), read_site(staged)
        if now and then and now.authority == then.authority and (now.authority or now.url == then.url):
            shutil.rmtree(staged / FOLDER)
    (staged / FOLDER / mosquitto.PID).unlink(missing_ok=True)


def renew_broker_files(state: Path) -> None:
    """They name the state's folder and its owner, which may differ from those that were backed up."""
    if read_site(state):
        with changing(state):
            pass
        mosquitto.reload(state / FOLDER)
