"""`foveal run`."""

import signal
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from .base import common_options, json_option
from .options import seeing_options, seeing_settings


@click.command(short_help="Watch a camera, stream or recording.")
@click.argument("source", required=False)
@json_option
@click.option(
    "--camera", metavar="ID", help="This camera's id on the broker. The default is the computer's name."
)
@click.option("--broker", metavar="URL", help="mqtt://[USER:PASSWORD@]HOST[:PORT], or mqtts://...")
@click.option(
    "--fps", type=float, help="The rate of a folder or video, or the most to take from a live source."
)
@click.option("--realtime", is_flag=True, help="Play a folder or video at its own pace.")
@click.option("--loop", is_flag=True, help="Start a folder or video again when it ends.")
@click.option("--rotate", type=click.Choice([0, 90, 180, 270]), help="Turn each frame clockwise.")
@click.option("--mirror", is_flag=True, help="Swap left and right.")
@click.option("--wait", is_flag=True, help="Keep trying a camera or stream that is missing at the start.")
@click.option("--home-assistant", is_flag=True, help="Appear in Home Assistant.")
@click.option("--why", is_flag=True, help="Show the reasons for each name.")
@click.option("--quiet", is_flag=True, help="Print only problems, so that no name reaches a log.")
@seeing_options
@common_options
def run(source: str | None, as_json: bool, config: Path | None, state: Path | None, **options: Any) -> None:
    """Watch SOURCE, and report the shapes and people in it.

    SOURCE is picamera, demo (a generated scene), a camera number or device, an RTSP or HTTP URL, a video file
    or a folder of frames. It may be given in the configuration instead.
    """
    from tempfile import TemporaryDirectory

    from ..assembly import open_camera
    from ..config import load_config, override
    from ..store.location import given_state
    from .printers import EventPrinter, RecordPrinter

    why, quiet = options.pop("why"), options.pop("quiet")
    flags = {flag: options.pop(flag) or None for flag in ("realtime", "loop", "mirror", "wait")}
    settings = load_config(
        config,
        state,
        source={"address": source, "fps": options.pop("fps"), "rotate": options.pop("rotate"), **flags},
        camera=options.pop("camera"),
        broker={"url": options.pop("broker")},
        home_assistant=options.pop("home_assistant") or None,
        **seeing_settings(**options),
    )
    with ExitStack() as stack:
        if settings.source.address.partition(":")[0] == "demo" and not given_state(settings.state):
            settings = override(
                settings, {"state": stack.enter_context(TemporaryDirectory(prefix="foveal-"))}
            )
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # until there is a loop to stop
        camera = stack.enter_context(open_camera(settings))
        if as_json or not quiet:
            camera.parts.append((RecordPrinter if as_json else EventPrinter)(camera, why))
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: setattr(camera, "stopping", True))
        camera.run()
    if camera.source.bad_files:
        sys.exit(1)
