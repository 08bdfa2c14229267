"""Checks everything that a camera depends on."""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from pathlib import Path

import msgspec

from ... import engine
from ...engine.errors import FovealError
from ..config import Config, override
from ..store.camera_store import reading
from ..store.location import STORE, StateInUseError
from ..system import clock
from ..system.control import NotRunningError, call_running
from ..system.findings import Finding
from ..wording import plural

PATIENCE_SECONDS = 12  # for a frame, the broker and the hub
LEAST_FREE_BYTES = 250 * 10**6  # the store's limits come to about 200 MB


def examine(config: Config, folder: Path) -> Iterator[Finding]:
    """The findings one by one, quick ones first."""
    yield (kernels := _kernels())
    yield _clock()
    yield from _disk(folder)
    if kernels.mend:
        return
    try:
        yield from _running_camera(folder) or _trial_run(config)
    except StateInUseError as error:  # a camera was just starting
        yield from _running_camera(folder) or [Finding("start", str(error), "Run `foveal doctor` again.")]
    except FovealError as error:
        yield Finding("start", str(error), "Mend that, then run `foveal doctor` again.")
    if config.faces.enabled:
        yield _models(config)


def kernel_names() -> list[str]:
    """The modules that installing compiles."""
    root = Path(engine.__file__).parent
    return [
        ".".join((engine.__name__, *path.relative_to(root).with_suffix("").parts))
        for path in sorted(root.rglob("*.py"))
        if path.read_text(encoding="utf-8").startswith("# cython:")
    ]


def _kernels() -> Finding:
    mend = (
        "Install a C compiler and Python's headers (apt install gcc python3-dev), then install Foveal again."
    )
    for name in (kernels := kernel_names()):
        try:
            spec = find_spec(name)
            if not (spec and spec.origin and spec.origin.endswith(tuple(EXTENSION_SUFFIXES))):
                return Finding("kernels", f"{name} is not compiled.", mend)
            import_module(name)
        except ImportError as error:
            return Finding("kernels", f"{name} does not load: {error}.", mend)
    return Finding("kernels", f"All {len(kernels)} are compiled.")


def _clock() -> Finding:
    now = time.strftime("%Y-%m-%d %H:%M %Z")
    if clock.is_trusted():
        return Finding("clock", f"{now}, synchronised.")
    mend = "Run `sudo timedatectl set-ntp true`. Until then, the times of events may be wrong."
    return Finding("clock", f"{now}, but no time service has set it.", mend, minor=True)


def _disk(folder: Path) -> Iterator[Finding]:
    existing = next(place for place in (folder.absolute(), *folder.absolute().parents) if place.exists())
    free = shutil.disk_usage(existing).free
    mend = None if free >= LEAST_FREE_BYTES else "Free some space, or lower faces.keep_days."
    yield Finding("disk", f"{free / 10**9:.2f} GB free for {folder}.", mend)
    try:
        with reading(folder) as (database, labels):
            if database.value("PRAGMA quick_check(1)") != "ok":
                raise FovealError(f"{database.path} is damaged.")
            yield Finding("store", f"{plural(len(labels.roster.people()), 'person', 'people')} known.")
    except FovealError as error:
        yield Finding(
            "store",
            str(error),
            "Restart the camera: it sets a damaged store aside, and refills from its hub.",
        )
    for kept in sorted(folder.glob(f"{STORE}.damaged-*[0-9]")):
        mend = "Check the SD card and the power supply. The file holds faces: delete it when you can."
        yield Finding("store", f"A damaged store was set aside as {kept}.", mend, minor=True)


def _models(config: Config) -> Finding:
    from ..models import MODELS, find_model
    from ..updates.installed import installed_profile

    if config.faces.front_end == "classic":
        return Finding("models", "The classic front end needs none.")
    try:
        folders = installed_profile(config).model_folders
    except FovealError:
        folders = ()  # the cause is among the other findings
    if not (missing := [model.file for model in MODELS if not find_model(model, folders)]):
        return Finding("models", "The neural face models are here, and their hashes match.")
    mend = (
        "Start the camera with the internet in reach, set FOVEAL_MODELS to a folder that holds them, "
        "or send them from the hub. Until then the classic front end names fewer faces."
    )
    return Finding(
        "models", f"Missing or damaged: {', '.join(missing)}.", mend, minor=not config.faces.front_end
    )


def _running_camera(folder: Path) -> list[Finding]:
    """A running camera holds the source and the broker's session, so it is asked to try them itself."""
    deadline, begin = time.monotonic() + PATIENCE_SECONDS, True
    with suppress(NotRunningError):
        while True:
            found = msgspec.convert(call_running(folder, "camera.check", begin=begin), list[Finding])
            if time.monotonic() > deadline or all(it.minor or it.final or not it.mend for it in found):
                return found
            begin = False
            time.sleep(0.1)
    return []


def _trial_run(config: Config) -> list[Finding]:
    """Runs the real camera for a moment, looking for nothing."""
    from concurrent.futures import ThreadPoolExecutor

    from ..assembly import open_camera

    address = config.source.address
    source = {"address": address or "demo", "wait": True, "loop": True, "realtime": True}
    blind = {"source": source, "faces": {"enabled": False}, "shapes": {"enabled": False}}
    with open_camera(override(config, blind), brief=True) as camera, ThreadPoolExecutor(1) as pool:
        running = pool.submit(camera.run)
        try:
            found = _running_camera(camera.store.folder)
        finally:
            camera.stopping = True
            running.result()
    if address:
        return found
    unset = Finding(
        "camera", "No source is set.", "Run `foveal doctor SOURCE`, or set source.address.", minor=True
    )
    return [unset, *(finding for finding in found if finding.check != "camera")]
