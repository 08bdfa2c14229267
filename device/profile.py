"""What a camera sees with. An update replaces it between frames."""

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from ..engine.files import read_text
from ..engine.logic import Theory, builtin_theory
from ..engine.settings import Areas, FaceSettings, ShapeSettings
from .config import Config

if TYPE_CHECKING:
    from ..engine.markov import Rules


class Profile(Struct, frozen=True):
    """`rules` of None means the built-in ones."""

    theory: Theory
    shapes: ShapeSettings
    faces: FaceSettings
    areas: Areas
    rules: "Rules | None" = None
    model_folders: tuple[Path, ...] = ()  # where to look first for the face models
    bundle: int | None = None


BLIND = Profile(Theory.parse(""), ShapeSettings(enabled=False), FaceSettings(enabled=False), Areas())


def configured_profile(config: Config) -> Profile:
    """The profile that the configuration alone gives."""
    theory = Theory.load(config.theory) if config.theory else builtin_theory()
    rules = None
    if config.rules and config.faces.enabled:
        from ..engine.markov import Rules

        rules = Rules.parse(read_text(config.rules), str(config.rules))
    return Profile(theory, config.shapes, config.faces, config.areas, rules)
