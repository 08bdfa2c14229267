"""The probability of hidden labels as a function of the weights, and its gradient."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .factors import Factor, Floats
from .graph import Part, Terms
from .rules import Rule
from .values import UNKNOWN
from .weights import Key

# Standard deviations of the Gaussian priors. A weight is its prior plus all three.
SCALE_SPREAD = 0.15  # as a share of the prior; one for a whole rule
TIED_SPREAD = 0.7  # one for each line of priors
OWN_SPREAD = 1.0  # one for each set of + constants

_BATCH = 64  # questions; keeps the arrays of their links small
_LIMIT = 60.0  # on a score that is exponentiated


class Target(NamedTuple):
    """A label: that among the `possible` states, the blob has one of the `right` ones."""

    right: NDArray[np.bool_]
    possible: NDArray[np.bool_]
    importance: float


class Question(NamedTuple):
    """A blob whose label is hidden, and all that bears on it."""

    terms: Terms
    # For each link: its parts, with this blob as end 0, and what the other blob believes without this one.
    links: list[tuple[list[Part], Floats]]
    target: Target


class Parameters:
    """Maps a vector, in units of each prior's deviation, to the tables of some factors."""

    def __init__(
        self, factors: Iterable[Factor], states: Mapping[str, int], spreads: Mapping[Rule, float]
    ) -> None:
        """`spreads` replaces OWN_SPREAD for some rules' known people."""
        self.states = count = len(states)
        self.rows: dict[Factor, int] = {}  # own, other and same; then, for some, a row a state of the cross
        self.height = 0
        self._numbers: dict[Key, int] = {}
        formulas: list[list[float]] = []
        entries: list[NDArray[np.intp]] = []
        for factor in dict.fromkeys(factors):
            first, second, coefficients, priors, constants = factor.grid(states)
            row = self.rows[factor] = self.height
            self.height += 3 + (0 if factor.table.cross is None else count)
            linked, agree = factor.case.linked is not None, first == second
            joint_rows = np.where(agree, 2, 3 + first) if linked else 0
            for rows, columns, values in (
                (0, first, coefficients[:, 1, 0]),
                (int(linked), second, coefficients[:, 0, 1]),
                (joint_rows, second, coefficients[:, 1, 1] * (agree | linked)),
            ):
                numbers = len(formulas) + np.arange(len(first))
                entries.append(np.stack([(row + rows) * count + columns, numbers, values])[:, values != 0])
            spread = spreads.get(factor.rule, OWN_SPREAD)
            formulas += [
                self._formula(factor.rule, *pair, spread) for pair in zip(priors, constants, strict=True)
            ]
        self._cells, self._formulas, self._coefficients = np.concatenate(entries, axis=1)
        columns = np.array(formulas).T
        self._prior, self._indices, self._spreads = columns[0], columns[1:4].astype(np.intp), columns[4:]

    def __len__(self) -> int:
        return len(self._numbers)

    def tables(self, vector: Floats) -> Floats:
        weights = self._prior + (self._spreads * vector[self._indices]).sum(axis=0)
        values = self._coefficients * weights[self._formulas]
        return np.bincount(self._cells, values, self.height * self.states).reshape(-1, self.states)  # type: ignore[return-value]

    def gradient(self, of_tables: Floats) -> Floats:
        values = self._coefficients * of_tables.ravel()[self._cells]
        of_weights = np.bincount(self._formulas, values, len(self._prior))
        return np.bincount(self._indices.ravel(), (self._spreads * of_weights).ravel(), len(self))  # type: ignore[return-value]

    def shifts(self, vector: Floats) -> dict[Key, float]:
        """The same weights, as a network takes them. A rule's scale goes into each of its lines."""
        scale, tied, own = self._spreads * vector[self._indices]
        keys = list(self._numbers)
        pairs = zip(self._indices[1:].ravel(), np.concatenate([scale + tied, own]).tolist(), strict=True)
        return {keys[number]: shift for number, shift in pairs if shift}

    def _formula(self, rule: Rule, line: int, constants: tuple[str, ...], spread: float) -> list[float]:
        """Its prior, its three places in the vector, and their deviations."""
        prior = rule.priors[line]
        keys = (rule.text, "scale"), (rule.text, prior.text), (rule.text, constants)
        places = [self._numbers.setdefault(key, len(self._numbers)) for key in keys]
        own = OWN_SPREAD if UNKNOWN in constants else spread if constants else 0.0
        spreads = [0.0, 0.0, 0.0] if rule.hard else [SCALE_SPREAD * prior.weight, TIED_SPREAD, own]
        return [prior.weight, *places, *spreads]


class Likelihood:
    def __init__(self, questions: Sequence[Question], parameters: Parameters) -> None:
        self._parameters = parameters
        starts = range(0, len(questions), _BATCH)
        self._batches = [_Batch(questions[start : start + _BATCH], parameters) for start in starts]

    def __call__(self, vector: Floats) -> tuple[float, Floats]:
        """The negative log-probability of the targets, and its gradient."""
        tables = self._parameters.tables(vector)
        slopes = np.zeros_like(tables)
        loss = sum(batch.loss(tables, slopes) for batch in self._batches)
        return loss, self._parameters.gradient(slopes)


def factors_of(questions: Iterable[Question]) -> Iterable[Factor]:
    for question in questions:
        yield from (factor for factor, _ in question.terms)
        yield from (factor for parts, _ in question.links for factor, _, _ in parts)


def target_losses(
    scores: Floats, right: NDArray[np.bool_], possible: NDArray[np.bool_]
) -> tuple[Floats, Floats]:
    """The log-loss of each row of scores, and its gradient."""
    (log_all, of_all), (log_right, of_right) = _softmax(scores, possible), _softmax(scores, right)
    return log_all - log_right, of_all - of_right


def _softmax(scores: Floats, among: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    scores = np.where(among, scores, -np.inf)
    top = scores.max(axis=-1, keepdims=True)
    odds = np.exp(scores - top)
    total = odds.sum(axis=-1, keepdims=True)
    return (top + np.log(total))[..., 0], odds / total


class _Mix:
    """Weighted sums of a few rows of the tables."""

    def __init__(self, count: int, entries: list[tuple[int, int, float]]) -> None:
        """Each entry is a sum, a row of the tables and its weight."""
        sums, rows, weights = np.array(entries).reshape(-1, 3).T
        self._rows, columns = np.unique(rows.astype(np.intp), return_inverse=True)
        self._matrix = np.zeros((count, len(self._rows)))
        np.add.at(self._matrix, (sums.astype(np.intp), columns), weights)

    def __call__(self, tables: Floats) -> Floats:
        return np.asarray(self._matrix @ tables[self._rows])

    def back(self, of_sums: Floats, slopes: Floats) -> None:
        slopes[self._rows] += self._matrix.T @ of_sums


class _Batch:
    def __init__(self, questions: Sequence[Question], parameters: Parameters) -> None:
        rows = parameters.rows
        links = [(asker, *link) for asker, question in enumerate(questions) for link in question.links]
        parts = [(at, asker, *part) for at, (asker, listed, _) in enumerate(links) for part in listed]
        mine = [(asker, rows[f], w) for asker, question in enumerate(questions) for f, w in question.terms]
        self._mine = _Mix(len(questions), mine + [(asker, rows[f] + end, w) for _, asker, f, w, end in parts])
        self._theirs = _Mix(len(links), [(at, rows[f] + 1 - end, w) for at, _, f, w, end in parts])
        self._same = _Mix(len(links), [(at, rows[f] + 2, w) for at, _, f, w, _ in parts])
        self._crosses: dict[int, list[tuple[slice, float, int]]] = {}
        for at, _, factor, weight, end in parts:
            if factor.table.cross is not None:
                span = slice(rows[factor] + 3, rows[factor] + 3 + parameters.states)
                self._crosses.setdefault(at, []).append((span, weight, end))
        self._cavities = np.array([cavity for _, _, cavity in links]).reshape(-1, parameters.states)
        self._askers = np.equal.outer(range(len(questions)), [asker for asker, _, _ in links]).astype(float)
        targets = (question.target for question in questions)
        self._right, self._possible, self._importance = map(np.array, zip(*targets, strict=True))

    def loss(self, tables: Floats, slopes: Floats) -> float:
        """Adds the loss's gradient by the tables to `slopes`."""
        theirs = self._cavities * _odds(self._theirs(tables))
        agreeing = theirs * _odds(self._same(tables))
        differing = theirs.sum(axis=1, keepdims=True) - theirs
        for at in self._crosses:
            differing[at] = self._cross(at, tables) @ theirs[at]
        messages = agreeing + differing
        scores = self._mine(tables) + self._askers @ np.log(messages)
        losses, of_targets = target_losses(scores, self._right, self._possible)

        of_scores = self._importance[:, None] * of_targets
        of_messages = self._askers.T @ of_scores / messages
        of_theirs = theirs * (of_messages.sum(axis=1, keepdims=True) - of_messages)
        for at, crosses in self._crosses.items():
            of_cross = of_messages[at][:, None] * self._cross(at, tables) * theirs[at]
            of_theirs[at] = of_cross.sum(axis=0)
            for span, weight, end in crosses:
                slopes[span] += weight * (of_cross.T if end else of_cross)
        self._mine.back(of_scores, slopes)
        self._same.back(of_messages * agreeing, slopes)
        self._theirs.back(of_messages * agreeing + of_theirs, slopes)
        return float(self._importance @ losses)

    def _cross(self, at: int, tables: Floats) -> Floats:
        scores = [
            weight * (tables[span].T if end else tables[span]) for span, weight, end in self._crosses[at]
        ]
        odds = _odds(np.sum(scores, axis=0))
        np.fill_diagonal(odds, 0)
        return odds


def _odds(scores: Floats) -> Floats:
    return np.asarray(np.exp(scores.clip(-_LIMIT, _LIMIT)))
