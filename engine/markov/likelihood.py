"""The probability of hidden labels as a function of the weights, and its gradient."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .factors import Factor, Floats
from .graph import Part
from .weights import Key

# Standard deviations of the Gaussian priors. A weight is its prior plus all three.
SCALE_SPREAD = 0.15  # as a share of the prior; one for a whole rule
TIED_SPREAD = 0.7  # one for each line of priors
OWN_SPREAD = 1.0  # one for each set of + constants

_BATCH = 64  # questions; keeps the arrays of their links small
_LIMIT = 60.0  # on a score that is exponentiated


class Answer(NamedTuple):
    """A label: that among the `possible` states, the blob has one of the `right` ones."""

    right: NDArray[np.bool_]
    possible: NDArray[np.bool_]
    importance: float


class Question(NamedTuple):
    """A blob whose label is hidden, and all that bears on it."""

    terms: list[tuple[Factor, float]]
    # For each link: its parts, with this blob as end 0, and what the other blob believes without this one.
    links: list[tuple[list[Part], Floats]]
    answers: list[Answer]


class Parameters:
    """Maps a vector, in units of each prior's deviation, to the tables of some factors."""

    def __init__(self, factors: Iterable[Factor], states: Mapping[str, int]) -> None:
        self.states = count = len(states)
        self.rows: dict[Factor, int] = {}  # own, other and same; then, for some, a row a state of the cross
        self.height = 0
        self._numbers: dict[Key | str, int] = {}
        self._priors: dict[Key, float] = {}
        formulas: list[tuple[float, int, int, int, bool, bool]] = []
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
            formulas += [self._formula(factor, *pair) for pair in zip(priors, constants, strict=True)]
        self._cells, self._formulas, self._coefficients = np.concatenate(entries, axis=1)
        prior, scale, tied, own, soft, plus = np.array(formulas).T
        self._prior: Floats = prior
        self._indices = np.array([scale, tied, own], dtype=np.intp)
        self._spreads = soft * np.array([SCALE_SPREAD * prior, TIED_SPREAD * soft, OWN_SPREAD * plus])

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
        shifts = {}
        for key, number in self._numbers.items():
            if isinstance(key, str):
                continue
            if key in self._priors:
                scale = SCALE_SPREAD * self._priors[key] * vector[self._numbers[key[0]]]
                shifts[key] = float(scale + TIED_SPREAD * vector[number])
            else:
                shifts[key] = float(OWN_SPREAD * vector[number])
        return shifts

    def _formula(
        self, factor: Factor, line: int, constants: tuple[str, ...]
    ) -> tuple[float, int, int, int, bool, bool]:
        rule, prior = factor.rule, factor.rule.priors[line]
        self._priors[rule.text, prior.text] = prior.weight
        keys = rule.text, (rule.text, prior.text), (rule.text, constants)
        scale, tied, own = (self._numbers.setdefault(key, len(self._numbers)) for key in keys)
        return prior.weight, scale, tied, own, not rule.hard, bool(constants)


class Likelihood:
    def __init__(self, questions: Sequence[Question], parameters: Parameters) -> None:
        self._parameters = parameters
        starts = range(0, len(questions), _BATCH)
        self._batches = [_Batch(questions[start : start + _BATCH], parameters) for start in starts]

    def __call__(self, vector: Floats) -> tuple[float, Floats]:
        """The negative log-probability of the answers, and its gradient."""
        tables = self._parameters.tables(vector)
        slopes = np.zeros_like(tables)
        loss = sum(batch.loss(tables, slopes) for batch in self._batches)
        return loss, self._parameters.gradient(slopes)


def factors_of(questions: Iterable[Question]) -> Iterable[Factor]:
    for question in questions:
        yield from (factor for factor, _ in question.terms)
        yield from (factor for parts, _ in question.links for factor, _, _ in parts)


def answer_losses(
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
        answers = [(asker, *answer) for asker, q in enumerate(questions) for answer in q.answers]
        self._answered, self._right, self._possible, self._importance = map(
            np.array, zip(*answers, strict=True)
        )

    def loss(self, tables: Floats, slopes: Floats) -> float:
        """Adds the loss's gradient by the tables to `slopes`."""
        theirs = self._cavities * _odds(self._theirs(tables))
        agreeing = theirs * _odds(self._same(tables))
        differing = theirs.sum(axis=1, keepdims=True) - theirs
        for at in self._crosses:
            differing[at] = self._cross(at, tables) @ theirs[at]
        messages = agreeing + differing
        scores = self._mine(tables) + self._askers @ np.log(messages)
        losses, of_answers = answer_losses(scores[self._answered], self._right, self._possible)

        of_scores = np.zeros_like(scores)
        np.add.at(of_scores, self._answered, self._importance[:, None] * of_answers)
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
