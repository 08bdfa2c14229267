"""Learns the Markov rules' weights from the labels, without holding up the frames."""

import logging
import time
from contextlib import suppress
from typing import Any

from ...engine.errors import FovealError
from ...engine.faces import FrontEnd, Recogniser
from ...engine.markov import WeightFit, learn_weights
from ...engine.markov.learning import MIN_LABELS
from ..ids import digest, new_id
from ..labels.ledger import Effect
from ..profile import Profile
from ..store.database import Database, StoreError
from ..store.labels import Labels
from ..system.worker import Worker

log = logging.getLogger(__name__)

SETTLE_SECONDS = 5  # labels come in bursts
REST_SECONDS = 60  # between runs


def _basis(profile: Profile, front_end: str) -> str:
    """Learned weights hold only for the rules and the front end that they were learned with."""
    return digest(profile.rules.text if profile.rules else "", front_end)


def _weights_for(database: Database, profile: Profile, front_end: str) -> Any:
    """What this camera has learned, if anything."""
    learned = database.note("weights", {})
    return learned["weights"] if learned.get("basis") == _basis(profile, front_end) else None


def recogniser_for(database: Database, profile: Profile, front_end: FrontEnd) -> Recogniser:
    """A recogniser with the best weights that this camera has, and no faces yet."""
    weights = _weights_for(database, profile, front_end.name)
    return Recogniser(front_end, profile.rules, profile.faces, profile.areas, new_id, weights)


class Trainer:
    """Call `step` between frames. New weights go live there, and only if they did better on hidden labels."""

    def __init__(
        self, database: Database, labels: Labels, recogniser: Recogniser, profile: Profile, front_end: str
    ) -> None:
        self._db, self._labels, self._recogniser = database, labels, recogniser
        self._basis = _basis(profile, front_end)
        self._worker: Worker[WeightFit] | None = None
        self._rested, self._tried = 0.0, 0
        current = database.note("weights", {}).get("tried") == [self._basis, len(labels.ledger.operations)]
        self._due = None if current else time.monotonic() + SETTLE_SECONDS
        self._weights = _weights_for(database, profile, front_end)

    def on_labels(self, effect: Effect) -> None:
        if effect.erased:
            self.cancel()  # its answer would speak of somebody who is forgotten
            self._weights = None
        if effect.touched or effect.erased:
            self._due = max(time.monotonic() + SETTLE_SECONDS, self._rested)

    def step(self) -> None:
        if self._worker and self._worker.future.done():
            worker, self._worker = self._worker, None
            self._rested = time.monotonic() + REST_SECONDS
            try:
                self._take(worker.future.result())
            except FovealError as error:
                log.warning("The weights stay as they are. %s", error)
        elif not self._worker and self._due is not None and time.monotonic() >= self._due:
            self._due = None
            if len(self._labels.ledger.faces) >= MIN_LABELS:  # with fewer, spare starting a process
                self._tried = len(self._labels.ledger.operations)
                self._worker = Worker(learn_weights, self._recogniser.snapshot())

    def _take(self, learned: WeightFit) -> None:
        if learned.weights is not None:
            self._weights = learned.weights
            self._recogniser.set_weights(learned.weights)
            log.info("Learned new weights, which do better on hidden labels.")
        with suppress(StoreError):  # they are learned again after a restart
            note = {"basis": self._basis, "weights": self._weights, "tried": [self._basis, self._tried]}
            self._db.set_note("weights", note)

    def cancel(self) -> None:
        if self._worker:
            self._worker.cancel()
            self._worker = None
