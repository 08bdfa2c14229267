"""Starts the demo's parts, and stops them in the opposite order."""

import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from ...device.models import front_end_at_hand, load_front_end
from ...device.mqtt.settings import BrokerSettings
from ..config import HubConfig
from ..hub import Hub
from ..web.server import serving_page
from .broker import embedded_broker
from .camera import CameraProcess

STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
TRIAL_SECONDS = 2  # of each stage of a rollout
FPS = 10  # of the generated scene, which costs more to draw than to see

Options = dict[str, Any]


def cameras_for(source: str | None) -> dict[str, Options]:
    """Two cameras' settings, by id."""
    door, workshop = ({"address": view, "fps": FPS} for view in ("demo", "demo:2"))
    if source in (None, "demo"):
        return {"front-door": {"source": door}, "workshop": {"source": workshop}}
    if Path(source).is_file() or Path(source).is_dir():
        played = {"address": source, "realtime": True, "loop": True}
        return {"video": {"source": played}, "video-mirrored": {"source": {**played, "mirror": True}}}
    # A device opens only once. The second camera leaves its drawn people out of an inbox of real ones.
    return {
        "your-camera": {"source": {"address": source}},
        "belt": {"source": workshop, "faces": {"enabled": False}},
    }


def run_demo(config: HubConfig, source: str | None, any_port: bool, say: Callable[[str], None]) -> None:
    """Until a signal stops it. With `any_port`, another port is taken if the configured one is in use."""
    _on_stop(lambda: sys.exit())  # until there is a loop to stop
    with ExitStack() as stack:
        state = config.state or Path(stack.enter_context(TemporaryDirectory(prefix="foveal-demo-")))
        front_end = config.front_end or _front_end(may_download=source not in (None, "demo"))
        broker = stack.enter_context(embedded_broker())
        config = msgspec.structs.replace(
            config, state=state, front_end=front_end, trial=TRIAL_SECONDS, broker=BrokerSettings(broker)
        )
        hub = stack.enter_context(Hub(config))
        admission = stack.enter_context(serving_page(hub, any_port))
        cameras = []
        for camera, options in cameras_for(source).items():
            faces = {"front_end": front_end, **options.get("faces", {})}
            shared = {"camera": camera, "state": str(state / "demo" / camera), "broker": {"url": broker}}
            cameras.append(stack.enter_context(CameraProcess({**options, **shared, "faces": faces})))
        for process in cameras:
            process.wait_until_ready()
        _on_stop(lambda: setattr(hub, "stopping", True))
        say(f"The demo is running, with the {front_end} face front end. Ctrl-C stops it. Open:")
        say(f"\n    {admission.link()}\n")
        hub.run()


def _on_stop(act: Callable[[], None]) -> None:
    """A second Ctrl-C must not cut the tidying short."""

    def once(*_: object) -> None:
        for stop in STOPS:
            signal.signal(stop, signal.SIG_IGN)
        act()

    for stop in STOPS:
        signal.signal(stop, once)


def _front_end(may_download: bool) -> Any:
    """Chosen once, so that the hub and both cameras agree, and fetch nothing themselves."""
    return load_front_end(None).name if may_download else front_end_at_hand()
