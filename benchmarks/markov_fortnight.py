"""A simulated fortnight under the shipped rules: what each rule adds, calibration, and weight learning.

Some sightings are labelled in the first week, weights are learned from them, and the second week is scored.
"""

import itertools
import time
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from foveal.engine.faces import builtin_rules
from foveal.engine.faces.labelling import NAME_AT
from foveal.engine.markov import UNKNOWN, Rules, Snapshot, Weights, learn_weights
from foveal.engine.markov.factors import Floats
from foveal.engine.markov.model import GroundModel
from tests.support.ablation import predicates_of, rules_without
from tests.support.goals import at_least

from .harness import table
from .markov_household import Household

SEEDS = range(3)
HABITS = ("InZone", "TimeOfDay", "Wears", "Beside")
COLUMNS = ["right", "wrong", "strangers named", "log-loss"]


@dataclass
class Fortnight:
    first_week: Snapshot
    both_weeks: Snapshot
    truth: dict[str, str]  # of the second week
    as_if_cold: float  # the share of running beliefs within 0.01 of a cold solve

    @classmethod
    def of(cls, seed: int, residents: int = 12, labelled: float = 0.25, habits: float = 0.75) -> "Fortnight":
        house = Household(residents, seed, habits)
        house.live(range(7), labelled)
        first_week = house.snapshot()
        truth = {blob: house.truth[blob] for blob in house.live(range(7, 14))}
        both_weeks = house.snapshot()
        running = np.array([list(house.network.marginals(blob).values()) for blob in house.truth])
        errors = np.abs(running - _solved(both_weeks, list(house.truth))).max(axis=1)
        return cls(first_week, both_weeks, truth, float((errors <= 0.01).mean()))

    def outcome(self, learning: bool, without: tuple[str, ...] = ()) -> "Outcome":
        text = rules_without(Rules.parse(self.first_week.rules), *without).text
        start = time.process_time()
        weights: Weights | None = None
        if learning:
            weights = learn_weights(self.first_week._replace(rules=text)).weights
        seconds = time.process_time() - start
        marginals = _solved(self.both_weeks._replace(rules=text, weights=weights or {}), list(self.truth))
        states = [UNKNOWN, *self.both_weeks.people]
        truth = np.array([states.index(name) for name in self.truth.values()])
        return Outcome(marginals, truth, weights is not None, seconds)


@dataclass
class Outcome:
    marginals: Floats
    truth: NDArray[np.intp]
    accepted: bool
    seconds: float


def _solved(snapshot: Snapshot, blobs: list[str]) -> Floats:
    model = GroundModel.of(snapshot)
    model.solve()
    return np.array([model.solver.marginal(model.graph.nodes[blob].index) for blob in blobs])


def scores(outcomes: list[Outcome]) -> list[float]:
    """`right` is a share of the residents' sightings, and `wrong` of all."""
    marginals = np.concatenate([outcome.marginals for outcome in outcomes])
    truth = np.concatenate([outcome.truth for outcome in outcomes])
    names = np.where(marginals[:, 1:].max(axis=1) >= NAME_AT, marginals[:, 1:].argmax(axis=1) + 1, 0)
    return [
        float((names == truth)[truth > 0].mean()),
        float(((names != truth) & (names > 0)).mean()),
        float((names > 0)[truth == 0].mean()),
        float(-np.log(marginals[np.arange(len(truth)), truth] + 1e-12).mean()),
    ]


def _cells(outcomes: list[Outcome]) -> list[str]:
    return [f"{score:.3f}" for score in scores(outcomes)]


def _calibration(outcomes: list[Outcome], low: float, high: float) -> list[object]:
    confidence = np.concatenate([o.marginals[:, 1:].max(axis=1) for o in outcomes])
    right = np.concatenate([o.marginals[:, 1:].argmax(axis=1) + 1 == o.truth for o in outcomes])
    inside = (low <= confidence) & (confidence < high)
    return [int(inside.sum()), f"{confidence[inside].mean():.3f}", f"{right[inside].mean():.3f}"]


def _gains(name: str, fortnights: list[Fortnight]) -> list[object]:
    before, after = ([fortnight.outcome(learning) for fortnight in fortnights] for learning in (False, True))
    changes = [f"{old} → {new}" for old, new in zip(_cells(before), _cells(after), strict=True)]
    accepted = f"{sum(outcome.accepted for outcome in after)} of {len(after)}"
    return [name, *changes, accepted, f"{np.mean([outcome.seconds for outcome in after]):.1f}"]


def run() -> None:
    fortnights = [Fortnight.of(seed) for seed in SEEDS]
    priors, learned = ([f.outcome(learning) for f in fortnights] for learning in (False, True))
    enrolled = [Fortnight.of(seed, labelled=0) for seed in SEEDS]
    read = [name for name in predicates_of(builtin_rules()) if name != "Refused"]  # nobody is refused here
    ablations = {f"without `{name}`": (name,) for name in read} | {"without any habit": HABITS}
    table(
        ["Rules", *COLUMNS, "photos alone: right", "photos alone: log-loss"],
        (
            [
                name,
                *_cells([fortnight.outcome(True, off) for fortnight in fortnights] if off else learned),
                *_cells([fortnight.outcome(False, off) for fortnight in enrolled])[::3],
            ]
            for name, off in ({"all": ()} | ablations).items()
        ),
    )

    bounds = (0, 0.2, 0.5, 0.8, 0.95, 0.99, 1.001)
    table(
        ["Confidence", "priors: sightings", "mean", "right", "learned: sightings", "mean", "right"],
        (
            [
                f"{low:g} to {min(high, 1):g}",
                *_calibration(priors, low, high),
                *_calibration(learned, low, high),
            ]
            for low, high in itertools.pairwise(bounds)
        ),
    )

    households = {
        "12 residents, 25% labelled": lambda: fortnights,
        "5% labelled": lambda: [Fortnight.of(seed, labelled=0.05) for seed in SEEDS[:2]],
        "nobody has habits": lambda: [Fortnight.of(seed, habits=0) for seed in SEEDS[:2]],
        "2 residents": lambda: [Fortnight.of(seed, residents=2) for seed in SEEDS[:2]],
        "200 residents": lambda: [Fortnight.of(0, residents=200)],
    }
    header = ["Priors → learned", *COLUMNS, "accepted", "CPU s to learn"]
    table(header, (_gains(name, made()) for name, made in households.items()))
    agreeing = float(np.mean([fortnight.as_if_cold for fortnight in fortnights + enrolled]))
    print(f"\nShare of running beliefs within 0.01 of a cold solve: {at_least(agreeing, 0.99)}")
