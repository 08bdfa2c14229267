"""`foveal look`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ...engine.errors import FovealError
from .base import PATH, common_options, json_option, print_json
from .options import seeing_options, seeing_settings


@click.command(short_help="Find the shapes and people in photos.")
@click.argument("images", nargs=-1, required=True, type=PATH, metavar="IMAGE_OR_DIR...")
@json_option
@click.option("--draw", type=PATH, metavar="DIR", help="Save a marked copy of each image there.")
@click.option("--looked", is_flag=True, help="With --draw, also mark each pixel that the sampler read.")
@click.option("--why", is_flag=True, help="Show the proof of each concept, and the reasons for each name.")
@click.option(
    "--why-not", "concept", metavar="CONCEPT", help="Show the test that CONCEPT failed, or its proof."
)
@seeing_options
@common_options
def look(images: tuple[Path, ...], as_json: bool, draw: Path | None, looked: bool, **options: Any) -> None:
    """Find the shapes and people in unrelated photos. The state is left unchanged.

    Faces are labelled jointly, so results come once every photo is seen; with --no-faces they stream. A file
    that cannot be read is reported and skipped, and the exit status is then 1.
    """
    if looked and not draw:
        raise click.UsageError("--looked needs --draw DIR.")
    from ..config import load_config
    from ..images import list_images
    from ..store.location import find_state
    from ..updates.installed import installed_profile
    from ..wording import record_line
    from .stills import Questions, Stills

    questions = Questions(options.pop("why"), options.pop("concept"))
    config = load_config(options.pop("config"), options.pop("state"), **seeing_settings(**options))
    paths = list_images(images)
    targets = _targets(paths, draw) if draw else {}
    state = find_state(config.state) if config.faces.enabled else None
    profile = installed_profile(config, own_theory=options["theory"] is not None)
    stills = Stills(profile, state if profile.faces.enabled else None, questions)
    records = {}
    for path, record in stills.records(paths, progress=not sys.stdout.isatty()):
        if as_json:
            print_json(record)
        else:
            click.echo("\n  ".join([record_line(record), *record.get("why", ())]))
        if draw:
            records[path] = record
    if draw:
        from ..images.drawing import save_drawings

        save_drawings(records, targets, looked, stills.failed)
    if stills.failed:
        sys.exit(1)


def _targets(paths: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """Where each marked copy goes: under the image's own name, numbered if two images share one."""
    if folder.resolve() in {parent.resolve() for parent in {path.parent for path in paths}}:
        raise FovealError(f"{folder} holds the images themselves. Give --draw a folder of its own.")
    folder.mkdir(parents=True, exist_ok=True)
    targets: dict[Path, Path] = {}
    taken: set[str] = set()
    for number, path in enumerate(dict.fromkeys(paths)):
        name = path.name if path.suffix.lower() in (".jpg", ".jpeg", ".png") else f"{path.stem}.png"
        while name.casefold() in taken:
            name = f"{number}-{name}"
        taken.add(name.casefold())
        targets[path] = folder / name
    return targets
