"""`foveal-hub serve`."""

import signal
import sys
from pathlib import Path

import click

from ...device.cli.base import common_options
from ...device.cli.options import front_end_option
from ...engine.errors import FovealError
from .page import needing_the_extra


@click.command(short_help="Run the hub and its web page.")
@click.option("--broker", metavar="URL", help="mqtt://[USER:PASSWORD@]HOST[:PORT], or mqtts://...")
@click.option("--port", type=int, metavar="N", help="The web page's port.")
@click.option("--host", metavar="ADDRESS", help="Where the page listens. The default is loopback.")
@front_end_option
@common_options
def serve(broker: str | None, config: Path | None, state: Path | None, **options: object) -> None:
    """Share labels among the cameras on a broker, and collect their events and unknown visitors."""
    from msgspec.structs import replace

    from ..access.site import read_site
    from ..config import load_hub_config
    from ..hub import Hub

    with needing_the_extra():
        from ..web.server import greeting, serving_page

    settings = load_hub_config(config, state, broker={"url": broker}, **options)
    if not settings.broker.url and (site := read_site(settings.folder)):
        settings = replace(settings, broker=site.broker)
    if not settings.broker.url:
        raise FovealError("The hub needs a broker. Give --broker URL, or run `foveal-hub setup` first.")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # until there is a loop to stop
    with Hub(settings) as hub, serving_page(hub) as admission:
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: setattr(hub, "stopping", True))
        click.echo(f"The hub is running on {hub.folder}. Ctrl-C stops.", err=True)
        click.echo(greeting(admission))
        hub.run()
