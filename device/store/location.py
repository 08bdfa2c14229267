"""Where the state lives, and who may write to it."""

import fcntl
import os
import shlex
import sys
from pathlib import Path

from ...engine.errors import FovealError
from ..system.files import Closing

SERVICE_STATE = Path("/var/lib/foveal")
SERVICE_CONFIG = Path("/etc/foveal/foveal.toml")
STORE = "foveal.db"


class StateInUseError(FovealError):
    """Another process is this state's writer."""


def is_service_state(given: Path | None) -> bool:
    """Whether a command with this `--state` acts on the installed camera service."""
    return default_state(given) == SERVICE_STATE


def given_state(given: Path | None) -> Path | None:
    """The state that the user or systemd has named, if either has."""
    managed = os.environ.get("STATE_DIRECTORY")
    return given or (Path(managed.partition(":")[0]) if managed else None)


def default_state(given: Path | None, service: Path | None = None) -> Path:
    """`given`, else systemd's state directory, else the installed service's, else the user's own."""
    service = service or SERVICE_STATE
    if named := given_state(given):
        return named
    if os.path.lexists(service):
        return service
    import platformdirs

    return platformdirs.user_data_path(service.name)


def find_state(given: Path | None, service: Path | None = None) -> Path:
    """The state's folder, which need not exist yet. Never falls back on another for want of permission."""
    folder = default_state(given, service)
    if os.path.lexists(folder) and not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        if folder.is_dir() or folder.is_symlink():
            line = shlex.join(["sudo", str(Path(sys.argv[0]).absolute()), *sys.argv[1:]])
            raise FovealError(f"The state in {folder} belongs to another user. Run: {line}")
        raise FovealError(f"The state {folder} is not a folder.")
    return folder


class WriterLock(Closing):
    """Makes this process the state's one writer. The system releases it however the process ends."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.close()
            raise StateInUseError(
                f"The state in {folder} is in use. Give each its own with --state."
            ) from None

    def close(self) -> None:
        os.close(self._descriptor)
