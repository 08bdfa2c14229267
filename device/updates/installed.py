"""The profile that a bundle and a camera's own configuration give together."""

import logging
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ...engine.errors import FovealError
from ...engine.logic import Theory
from ..config import Config, override
from ..profile import Profile, configured_profile
from ..store.database import Database
from ..store.location import STORE, find_state
from .bundle import Bundle
from .storage import BundleStorage
from .updater import read_bundle

if TYPE_CHECKING:
    from ...engine.markov import Rules

log = logging.getLogger(__name__)


def with_bundle(own: Profile, bundle: Bundle, storage: BundleStorage) -> Profile:
    """The bundle wins, but not over what the camera's owner switched off or masked, nor their front end."""
    given = override(Config(shapes=own.shapes, faces=own.faces, areas=own.areas), {**bundle.settings})
    faces = replace(
        given.faces,
        enabled=own.faces.enabled and given.faces.enabled,
        front_end=own.faces.front_end or given.faces.front_end,
    )
    return replace(
        own,
        theory=own.theory if bundle.theory is None else Theory.parse(bundle.theory, "the bundle's theory"),
        shapes=replace(given.shapes, enabled=own.shapes.enabled and given.shapes.enabled),
        faces=faces,
        areas=replace(given.areas, masks=tuple(dict.fromkeys(own.areas.masks + given.areas.masks))),
        rules=_rules(bundle.rules) if bundle.rules is not None and faces.enabled else own.rules,
        model_folders=tuple(map(storage.folder_of, bundle.files)),
        bundle=bundle.number,
    )


@lru_cache(maxsize=2)
def _rules(text: str) -> "Rules":
    """The same text gives the same object, so a bundle that only changes the theory ends no sighting."""
    from ...engine.markov import Rules

    return Rules.parse(text, "the bundle's rules")


def installed_profile(config: Config, own_theory: bool = False) -> Profile:
    """What the camera on this state sees with, for commands that run beside it. The state is not changed."""
    own = configured_profile(config)
    try:
        state = find_state(config.state)
        with Database(state / STORE, writable=False) as database:
            storage = BundleStorage(state, database)
            parcel = storage.load().bundle
        profile = with_bundle(own, read_bundle(storage, parcel), storage) if parcel else own
    except FovealError as error:
        log.warning("Going on without any bundle that is installed. %s", error)
        return own
    return replace(profile, theory=own.theory) if own_theory else profile
