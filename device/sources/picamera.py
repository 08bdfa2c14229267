"""The Raspberry Pi camera. Its YUV planes are handed on as views of its own buffers, never copied."""

import atexit
import os
from contextlib import ExitStack
from typing import Any

from ...engine.errors import FovealError
from ...engine.picture import Pixels, Yuv
from . import reader
from .reader import HopelessError, Shot
from .settings import SourceSettings

DEFAULT_SIZE = (800, 600)
MAX_FPS = 30.0


class PiCamera:
    """`picamera` is the first camera, and `picamera:1` the second."""

    def __init__(self, settings: SourceSettings) -> None:
        self._library = _import_picamera2()
        number = int(settings.address.partition(":")[2] or 0)
        # Asked first, since a Picamera2 that fails to open leaks a descriptor, and this is retried for ever.
        if number >= len(self._library.Picamera2.global_camera_info()):
            raise FovealError(
                "no such camera is connected; check the cable and `rpicam-hello --list-cameras`"
            )
        try:
            self._camera = self._library.Picamera2(number)
        except RuntimeError as error:
            raise FovealError(
                f"cannot open it; is another program using it? ({error.__cause__ or error})"
            ) from None
        atexit.unregister(self._camera.close)  # with a loose cable, closing hangs and so would the exit
        self._request: Any = None
        with ExitStack() as on_failure:
            on_failure.callback(self._camera.close)
            self._start(settings)
            on_failure.pop_all()

    def _start(self, settings: SourceSettings) -> None:
        # The sensor keeps to a rate that every model offers; a lower one comes from leaving frames untaken.
        frame_micros = round(1e6 / max(settings.fps or 0, MAX_FPS))
        config = self._camera.create_video_configuration(
            main={"format": "YUV420", "size": settings.size or DEFAULT_SIZE},
            controls={"FrameDurationLimits": (frame_micros, 100_000)},  # longer exposures at dusk
        )
        self._camera.configure(config)
        config = self._camera.camera_configuration()  # libcamera may have adjusted it
        if config["main"]["format"] != "YUV420":
            raise HopelessError("it gives no YUV 4:2:0; for a USB camera, use its number as the source")
        self._size = config["main"]["size"]
        space = config["colour_space"]
        self._rec709 = space.ycbcrEncoding == type(space).YcbcrEncoding.Rec709
        self._full_range = space.range == type(space).Range.Full
        self._camera.start()

    def grab(self) -> None:
        self._release_untaken()
        try:
            self._request = self._camera.capture_request(wait=reader.STALL_SECONDS)
        except TimeoutError:
            self._camera.cancel_all_and_flush()  # or stopping would queue behind the capture
            raise FovealError("the picture stopped coming; check the cable") from None

    def take(self) -> Shot:
        request, self._request = self._request, None
        with ExitStack() as held:
            held.callback(request.release)
            mapped = held.enter_context(self._library.MappedArray(request, "main", write=False))
            return Shot(self._planes(mapped.array), held.pop_all().close)

    def _planes(self, rows: Pixels) -> Yuv:
        """`rows` is luma with its padding, then U and V at half the stride."""
        width, height = self._size
        u, v = rows[height:].reshape(2, height // 2, -1)[..., : width // 2]
        return Yuv(rows[:height, :width], u, v, self._rec709, self._full_range)

    def _release_untaken(self) -> None:
        request, self._request = self._request, None
        if request:
            request.release()

    def close(self) -> None:
        self._release_untaken()
        self._camera.close()


def _import_picamera2() -> Any:
    os.environ.setdefault("LIBCAMERA_LOG_LEVELS", "*:ERROR")
    try:
        import picamera2
    except ImportError as error:
        raise HopelessError(
            f"picamera2 does not load ({error}); run `sudo apt install python3-picamera2`, "
            "and make the virtual environment with --system-site-packages"
        ) from None
    except ValueError:
        raise HopelessError(
            "picamera2 was built for the system's numpy; remove the other numpy from the virtual environment"
        ) from None
    return picamera2
