"""`foveal learn`: teaches a concept from two folders of pictures."""

import logging
import shutil
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...engine.errors import FovealError
from ..system.files import write_whole
from .base import PATH, common_options, json_option, print_json

if TYPE_CHECKING:
    from ...engine.logic import Example, Learned, Progress
    from ..config import Config

log = logging.getLogger(__name__)

QUIET_SECONDS = 0.5  # a quicker search needs no progress lines


@click.command()
@click.argument("concept")
@click.option("--yes", type=PATH, metavar="DIR", required=True, multiple=True, help="Pictures that show it.")
@click.option("--no", type=PATH, metavar="DIR", required=True, multiple=True, help="Pictures that do not.")
@click.option("--out", type=PATH, metavar="FILE", required=True, help="Where to write the theory.")
@click.option("--theory", type=PATH, metavar="FILE", help="Build on this theory, not the built-in one.")
@click.option("--no-background", is_flag=True, help="Build on the primitives alone.")
@click.option(
    "--seconds",
    type=click.FloatRange(0, min_open=True),
    metavar="N",
    default=30,
    help="The longest that the search may take, 30 by default.",
)
@json_option
@common_options
def learn(
    concept: str,
    yes: tuple[Path, ...],
    no: tuple[Path, ...],
    out: Path,
    theory: Path | None,
    no_background: bool,
    seconds: float,
    as_json: bool,
    state: Path | None,
    config: Path | None,
) -> None:
    """Learn a concept from pictures, as a rule that you can read.

    The file that is written holds the new concept and its background. Give it to `look` or `run` as --theory.
    """
    from ...engine.logic import Theory, builtin_theory, concept_name, learn_concept
    from ..config import load_config

    if theory and no_background:
        raise click.UsageError("Give --theory or --no-background, not both.")
    settings = load_config(config, state, theory=theory)
    background = (
        None if no_background else Theory.load(settings.theory) if settings.theory else builtin_theory()
    )
    concept = concept_name(concept, background)
    if not out.parent.is_dir() or (out.exists() and not out.is_file()):
        raise FovealError(f"Cannot write {out}: it must be a file in a folder that exists.")
    failed: list[Path] = []
    examples = [_examples(paths, settings, failed) for paths in _pictures(yes, no)]
    learned = learn_concept(concept, examples[0], examples[1], background, seconds, _show_progress)
    _write(out, learned)
    _report(learned, sum(map(len, examples)), out, as_json)
    if failed:
        raise SystemExit(1)


def _pictures(yes: tuple[Path, ...], no: tuple[Path, ...]) -> list[list[Path]]:
    """The files of each label, checked before any time is spent on reading them."""
    from ..images import list_images, printable

    if missing := [folder for folder in (*yes, *no) if not folder.exists()]:
        raise FovealError(f"There is no folder {printable(missing[0])}.")
    pictures = [list_images(yes), list_images(no)]
    if both := set(map(Path.resolve, pictures[0])) & set(map(Path.resolve, pictures[1])):
        more = f" (and {len(both) - 1} more)" if len(both) > 1 else ""
        raise FovealError(f"{printable(min(both))}{more} is given as both --yes and --no.")
    return pictures


def _examples(paths: list[Path], settings: "Config", failed: list[Path]) -> list["Example"]:
    from msgspec.structs import replace

    from ...engine.logic import Example
    from ...engine.shapes import find_shapes
    from ..images import printable
    from ..images.batch import map_images

    shapes = replace(settings.shapes, enabled=True)
    found = map_images(paths, lambda _, image: find_shapes(image, shapes, settings.areas), failed)
    examples = [Example(printable(path), shapes) for path, shapes in found]
    if not examples:
        raise FovealError(f"There is no picture that can be read in {printable(paths[0].parent)}.")
    return examples


def _show_progress(progress: "Progress") -> None:
    if progress.seconds > QUIET_SECONDS:
        rules = " ".join(progress.rules.split())
        log.info("%.1f s: the best so far fits %.0f%%: %s", progress.seconds, 100 * progress.accuracy, rules)


def _write(out: Path, learned: "Learned") -> None:
    """Replaces the file at one stroke. If it held anything else that the new theory lacks, a copy is kept."""
    path = out.resolve()
    try:
        if path.exists() and path.stat().st_size and not _is_superseded(path, learned):
            copies = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
            copy = shutil.copy2(path, next(copy for copy in copies if not copy.exists()))
            log.warning("%s held more than this concept and its background, so it is kept as %s.", out, copy)
            log.warning("To add a concept to a theory, give that theory as --theory too.")
        # A new theory holds nothing personal, and a camera's service must be able to read it.
        write_whole(path, learned.theory.text.encode(), path.stat().st_mode if path.exists() else 0o644)
    except OSError as error:
        raise FovealError(f"Cannot write {out}: {error.strerror}.") from None


def _is_superseded(path: Path, learned: "Learned") -> bool:
    from ...engine.logic import Theory

    try:
        old = Theory.load(path)
    except FovealError:
        return False
    kept = old.replacing(learned.concept, "").splitlines()
    return set(learned.theory.text.splitlines()).issuperset(line for line in kept if line.strip())


def _report(learned: "Learned", total: int, out: Path, as_json: bool) -> None:
    from ..images import printable

    words = learned.theory.in_words(learned.concept)
    if as_json:
        fields = {name: getattr(learned, name) for name in ("concept", "rules", "accuracy", "wrong", "notes")}
        print_json({**fields, "words": words, "examples": total, "out": printable(out)})
        return
    right = total - len(learned.wrong)
    click.echo(f"{learned.rules}\n{words}")
    click.echo(f"Training accuracy: {learned.accuracy:.1%} ({right} of {total}). Wrote {printable(out)}.")
    for note in learned.notes:
        log.warning("%s", note)
