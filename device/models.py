"""The face models: finding them, fetching them from their makers, and choosing a front end."""

import hashlib
import logging
import os
import tempfile
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path
from threading import Lock, Thread
from typing import IO, TYPE_CHECKING

import platformdirs
from msgspec import Struct

from ..engine.errors import FovealError
from ..engine.settings import FrontEndName

if TYPE_CHECKING:
    from http.client import HTTPResponse

    from ..engine.faces import FrontEnd

log = logging.getLogger(__name__)

MODEL_HUB = "https://huggingface.co"
SERVICE_CACHE = Path("/var/cache/foveal/models")
CONNECT_SECONDS = 6.0
STALL_SECONDS = 15.0

_fetching = Lock()
_failed: set[tuple[object, ...]] = set()


class ModelFile(Struct, frozen=True):
    """One file, pinned by revision, size and hash."""

    file: str
    repository: str
    revision: str
    size: int
    sha256: str

    @property
    def url(self) -> str:
        return f"{MODEL_HUB}/{self.repository}/resolve/{self.revision}/{self.file}"

    def is_at(self, path: Path) -> bool:
        """Whether `path` holds exactly this model."""
        try:
            with path.open("rb") as file:
                whole = os.fstat(file.fileno()).st_size == self.size
                return whole and hashlib.file_digest(file, "sha256").hexdigest() == self.sha256
        except OSError:
            return False


DETECTOR = ModelFile(
    "face_detection_yunet_2023mar.onnx",
    "opencv/face_detection_yunet",
    "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
    232_589,
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)
EMBEDDER = ModelFile(
    "face_recognition_sface_2021dec_int8bq.onnx",
    "opencv/face_recognition_sface",
    "3d7082438a6e4551e840c9b2bb60b71e8da4b524",
    10_667_852,
    "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
)
MODELS = (DETECTOR, EMBEDDER)


def cache_folder() -> Path:
    """Where downloaded models are kept."""
    return platformdirs.user_cache_path("foveal") / "models"


def find_model(model: ModelFile, folders: Sequence[Path] = ()) -> Path | None:
    """A sound copy in `folders`, FOVEAL_MODELS, or the user's or the service's cache. It never downloads."""
    chosen = os.environ.get("FOVEAL_MODELS")
    places = [*folders, *([Path(chosen).expanduser()] if chosen else []), cache_folder(), SERVICE_CACHE]
    return next((place / model.file for place in places if model.is_at(place / model.file)), None)


def fetch_model(model: ModelFile, folders: Sequence[Path] = ()) -> Path:
    """Like `find_model`, but downloads a missing model unless FOVEAL_MODELS is set."""
    if path := find_model(model, folders):
        return path
    if chosen := os.environ.get("FOVEAL_MODELS"):
        state = "damaged or unreadable" if (Path(chosen).expanduser() / model.file).exists() else "missing"
        raise FovealError(f"{model.file} is {state} in FOVEAL_MODELS ({chosen})")
    return download(model, cache_folder())


def download(model: ModelFile, folder: Path) -> Path:
    """Fetches a model into `folder`. The file appears whole and checked, or not at all."""
    from http.client import HTTPException

    path = folder / model.file
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".download-") as scratch:
            partial = Path(scratch, model.file)
            with _connect(model.url) as response, partial.open("wb") as file:
                _receive(response, file, model)
            if not model.is_at(partial):
                raise FovealError(f"{model.file} from {MODEL_HUB} does not match its pinned hash")
            partial.replace(path)
    except (OSError, HTTPException) as error:
        raise FovealError(f"could not download {model.file} from {MODEL_HUB}: {_cause(error)}") from None
    return path


def _connect(url: str) -> "HTTPResponse":
    """Opens `url` within CONNECT_SECONDS. A socket's own time-out is for each address, and not for DNS."""
    from urllib.request import urlopen

    answer: Future[HTTPResponse] = Future()

    def ask() -> None:
        try:
            answer.set_result(urlopen(url, timeout=STALL_SECONDS))
        except Exception as error:  # noqa: BLE001 - raised again in the caller's thread
            answer.set_exception(error)

    Thread(target=ask, name="model download", daemon=True).start()
    return answer.result(CONNECT_SECONDS)


def _receive(response: "HTTPResponse", file: IO[bytes], model: ModelFile) -> None:
    from tqdm import tqdm

    log.info("Downloading %s (%.1f MB), once.", model.file, model.size / 1e6)
    with tqdm(desc=model.file, total=model.size, unit="B", unit_scale=True, leave=False, disable=None) as bar:
        while file.tell() <= model.size and (chunk := response.read1(1 << 16)):
            bar.update(file.write(chunk))
    if file.tell() < model.size and response.length:
        raise ConnectionError("the connection was cut")
    file.flush()
    os.fsync(file.fileno())


def _cause(error: Exception) -> str:
    reason = getattr(error, "reason", error)
    if isinstance(reason, TimeoutError):
        return "no answer in time"
    return str(reason) if isinstance(reason, OSError) else str(error) or type(error).__name__


def front_end_at_hand() -> FrontEndName:
    """The best that needs no download."""
    return "neural" if all(map(find_model, MODELS)) else "classic"


def load_front_end(wanted: FrontEndName | None, folders: Sequence[Path] = ()) -> "FrontEnd":
    """The front end asked for. None means `neural` if its files can be had, and otherwise `classic`."""
    from ..engine.faces import ClassicFrontEnd, NeuralFrontEnd

    if wanted == "classic":
        return ClassicFrontEnd()
    # A front end is loaded again with each new profile. One download, or one failure, does for all.
    places = (*folders, os.environ.get("FOVEAL_MODELS"), cache_folder())
    with _fetching:
        if wanted is None and places in _failed and not all(find_model(m, folders) for m in MODELS):
            return ClassicFrontEnd()
        try:
            return NeuralFrontEnd(*(fetch_model(model, folders) for model in MODELS))
        except FovealError as error:
            if wanted:
                raise
            if places not in _failed:
                log.warning("Using the classic face front end, which names fewer faces: %s", error)
            _failed.add(places)
    return ClassicFrontEnd()
