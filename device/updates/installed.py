"""The model that a bundle and a camera's own configuration give together."""

import logging
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec import structs

from ...engine.errors import FovealError
from ...engine.logic import Theory
from ..config import Config, override
from ..model import Model, configured_model
from ..state import STORE, find_state
from ..store.database import Database
from .bundle import Bundle
from .shelf import DiskShelf
from .updater import read_bundle

if TYPE_CHECKING:
    from ...engine.markov import Rules

log = logging.getLogger(__name__)


def with_bundle(own: Model, bundle: Bundle, shelf: DiskShelf) -> Model:
    """The bundle wins, but not over what the camera's owner switched off or masked, nor their front end."""
    given = override(Config(shapes=own.shapes, faces=own.faces, areas=own.areas), {**bundle.settings})
    faces = structs.replace(
        given.faces,
        enabled=own.faces.enabled and given.faces.enabled,
        front_end=own.faces.front_end or given.faces.front_end,
    )
    return replace(
        own,
        theory=own.theory if bundle.theory is None else Theory.parse(bundle.theory, "the bundle's theory"),
        shapes=structs.replace(given.shapes, enabled=own.shapes.enabled and given.shapes.enabled),
        faces=faces,
        areas=structs.replace(given.areas, masks=tuple(dict.fromkeys(own.areas.masks + given.areas.masks))),
        rules=_rules(bundle.rules) if bundle.rules is not None and faces.enabled else own.rules,
        model_folders=tuple(map(shelf.folder_of, bundle.files)),
        bundle=bundle.number,
    )


@lru_cache(maxsize=2)
def _rules(text: str) -> "Rules":
    """The same text gives the same object, so a bundle that only changes the theory ends no sighting."""
    from ...engine.markov import Rules

    return Rules.parse(text, "the bundle's rules")


def installed_model(config: Config, own_theory: bool = False) -> Model:
    """What the camera on this state sees with, for commands that run beside it. The state is not changed."""
    own = configured_model(config)
    try:
        state = find_state(config.state)
        with Database(state / STORE, writable=False) as database:
            shelf = DiskShelf(state, database)
            parcel = shelf.load().bundle
        model = with_bundle(own, read_bundle(shelf, parcel), shelf) if parcel else own
    except FovealError as error:
        log.warning("Going on without any bundle that is installed. %s", error)
        return own
    return replace(model, theory=own.theory) if own_theory else model
