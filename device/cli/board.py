"""`foveal doctor` and `foveal bench`."""

import logging
import sys
from pathlib import Path

import click

from .base import common_options, json_option, print_json
from .options import front_end_option


@click.command(short_help="Check the camera, and say how to mend what is wrong.")
@click.argument("source", required=False)
@click.option("--broker", metavar="URL", help="The broker to try, if the configuration does not give it.")
@click.option("--camera", metavar="ID", help="This camera's id on the broker.")
@json_option
@common_options
def doctor(
    source: str | None, broker: str | None, camera: str | None, as_json: bool, **where: Path | None
) -> None:
    """Check the kernels, clock, disk, models and camera, and a round trip through the broker and the hub.

    If a camera is running on the state, it is asked to try its own source and broker. The exit status is 1 if
    anything failed.
    """
    from ..config import load_config
    from ..store.location import find_state
    from .doctor import examine

    options = {"source": {"address": source}, "broker": {"url": broker}, "camera": camera}
    config = load_config(where["config"], where["state"], **options)
    logging.disable(logging.WARNING)  # each warning comes again as a finding
    failed = False
    for finding in examine(config, find_state(config.state)):
        result = "ok" if finding.mend is None else "warning" if finding.minor else "failed"
        failed |= result == "failed"
        if as_json:
            print_json(
                {"check": finding.check, "result": result, "detail": finding.words, "mend": finding.mend}
            )
            continue
        colour = {"ok": "green", "warning": "yellow", "failed": "red"}[result]
        click.echo(f"{click.style(f'{result:8}', colour)}{finding.check:9}{finding.words}")
        if finding.mend:
            click.echo(f"{'':17}{finding.mend}")
    sys.exit(int(failed))


@click.command(short_help="Measure this board.")
@click.option(
    "--seconds", type=click.IntRange(1, 600), default=8, show_default=True, help="Of scene for each job."
)
@click.option("--no-faces", is_flag=True, help="Time shapes alone.")
@front_end_option
@json_option
@common_options
def bench(seconds: int, no_faces: bool, front_end: str | None, as_json: bool, **where: Path | None) -> None:
    """Time Foveal beside the usual OpenCV scripts, on one core and a generated scene, with no download.

    The frames have the size that the configuration sets, or else 960×540.
    """
    from ..config import load_config
    from ..models import front_end_at_hand, load_front_end
    from ..sources.demo.scene import DEFAULT_SIZE
    from .bench import measure

    config = load_config(where["config"], where["state"], faces={"front_end": front_end})
    wanted = config.faces.front_end or front_end_at_hand()
    size = config.source.size or DEFAULT_SIZE
    if not as_json:
        click.echo(f"CPU for a {size[0]}×{size[1]} frame of the generated scene, on one core:")
    for row in measure(size, seconds, None if no_faces else load_front_end(wanted)):
        if as_json:
            print_json(row)
        else:
            click.echo("{job:26}{ms:8.2f} ms   {peer:12}{peer_ms:8.2f} ms   {ratio:5.1f}×".format(**row))
