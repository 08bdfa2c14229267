# cython: language_level=3
# mypy: disable-error-code="import-not-found, no-any-return"
"""Scores every instance of a metarule against all the examples, and keeps the few worth going on from."""

from heapq import heappush, heapreplace
from typing import Any, TypeAlias

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, log2

if not cython.compiled:  # the .pxd file says what these are to the compiler
    Integers: TypeAlias = Any
    Counts: TypeAlias = Any
    Reals: TypeAlias = Any
    Matrix: TypeAlias = Any
    Flags: TypeAlias = Any

NEGATIVE = 0
POSITIVE = 1
DECOY = 2  # and upwards, a label for each kind

EVIDENCE = 0.7  # the weight of what decoys say, which is less than 1 since their kinds overlap
# Further positives add no weight, or every true but needless test would be worth its length.
MOST_WITNESSES = 6
FEW_DECOYS = cython.declare(cython.double, 3.0)  # fewer than this may be shed by luck
KEPT = cython.declare(cython.int, 24)  # steps of one length, by each measure of promise
HOPE = cython.declare(cython.double, 0.25)  # the weight of what a later goal may yet shed
LOOSENESS_BITS = cython.declare(cython.double, 6.0)
MAX_PRECISION_BITS = cython.declare(cython.double, 12.0)


@cython.final
@cython.cclass
class Shortlist:
    """The steps with the lowest scores."""

    entries: list[Any]
    size: cython.Py_ssize_t
    worst: cython.double
    offered: cython.long

    def __init__(self, size: int, worst: float = float("inf")) -> None:
        self.entries, self.size, self.worst, self.offered = [], size, worst, 0

    @cython.cfunc
    def add(self, score: cython.double, step: object) -> None:
        self.offered += 1
        (heapreplace if len(self.entries) == self.size else heappush)(
            self.entries, (-score, -self.offered, step)
        )
        if len(self.entries) == self.size:
            self.worst = -self.entries[0][0]

    def take(self) -> list[Any]:
        """Those added since the last call, best first."""
        steps, self.entries = [step for _, _, step in sorted(self.entries, reverse=True)], []
        return steps


@cython.final
@cython.cclass
class Scorer:
    """Weighs the steps of a search for one clause.

    A step is a tuple: its `source`, its column, the interval in which its threshold may lie, its length
    in bits, the bits that its errors and vagueness add, and the positives and negatives that it covers.
    """

    labels: Integers
    price: Reals
    decoys: Reals
    wanted: cython.long
    admitted: cython.long
    fewest: cython.long
    odds: cython.double
    spent: cython.double
    positives: cython.long
    evidence: cython.double
    unexplained: cython.double
    source: object
    finished: cython.bint
    promising: dict[int, tuple[Shortlist, Shortlist]]
    last = cython.declare(Shortlist, visibility="readonly")  # the best clause with which to end the theory
    gainful = cython.declare(Shortlist, visibility="readonly")  # the best with which to go on
    modest = cython.declare(Shortlist, visibility="readonly")  # the best that leaves a fair share to others

    def __init__(self, labels: Any, covered: Any, price: Any, spent: float, bound: float) -> None:
        """`covered` and `spent` are the examples and bits of the earlier clauses; `price` is by errors."""
        self.labels, self.price, self.spent = labels, price, spent
        self.wanted = int(np.count_nonzero((labels == POSITIVE) & ~covered))
        self.admitted = int(np.count_nonzero((labels == NEGATIVE) & covered))
        self.odds = self.wanted / max(int(np.count_nonzero((labels < DECOY) & ~covered)), 1)
        self.decoys = np.bincount(labels[covered], minlength=labels.max() + 1).astype(float)[DECOY:]
        self.positives = int(np.count_nonzero(labels == POSITIVE))
        self.evidence = EVIDENCE * min(1, MOST_WITNESSES / float(self.positives))
        self.unexplained = self.evidence * np.log2(1 + np.bincount(labels)[DECOY:] / FEW_DECOYS).sum()
        self.fewest = 2 if spent and self.positives > 4 else 1  # else it would learn single examples by rote
        self.promising = {}
        self.last, self.gainful, self.modest = Shortlist(1, bound), Shortlist(1, 0), Shortlist(1, 0)

    @cython.ccall
    def could_win(self, bits: cython.double, p: cython.long) -> cython.bint:
        """The pruning bound: whether a proof could be best if it lost every negative at no cost."""
        lost: cython.double = (
            self.price[self.admitted + self.wanted - p] + (self.wanted - p) * self.unexplained
        )
        another: cython.double = self.price[self.admitted] + bits - self.spent
        return p >= self.fewest and bits + min(lost, another) < self.last.worst

    @cython.cfunc
    def gain(self, p: cython.long, n: cython.long) -> cython.double:
        """FOIL gain: the bits saved on the positives that are still covered."""
        return p * log2(p / (self.odds * (p + n)))

    @cython.cfunc
    def vagueness(self, counts: Counts, column: cython.Py_ssize_t) -> cython.double:
        """The bits that it takes to pick out a positive from all else that the theory would accept."""
        total: cython.double = 0.0
        kind: cython.Py_ssize_t
        for kind in range(len(self.decoys)):
            total += log2(1 + (self.decoys[kind] + counts[2 + kind, column]) / FEW_DECOYS)
        return total

    @cython.cfunc
    def charge(self, vague: cython.double, p: cython.long) -> cython.double:
        """What vagueness costs, over all the positives that the theory would cover."""
        return vague * self.evidence * (self.positives - self.wanted + p)

    def take(self, length: int) -> list[list[Any]]:
        """The most promising steps of one length, by each measure."""
        return [shortlist.take() for shortlist in self.promising.pop(length, ())]

    @cython.cfunc
    def weigh(
        self,
        place: tuple[cython.Py_ssize_t, cython.double, cython.double],
        bits: cython.double,
        vague: cython.double,
        p: cython.long,
        n: cython.long,
    ) -> None:
        careful: Shortlist
        greedy: Shortlist
        column, low, high = place
        lost: cython.long = self.wanted - p
        floor: cython.double = self.price[self.admitted + lost] + lost * self.unexplained
        vague = self.charge(vague, p)
        extra: cython.double = self.price[self.admitted + lost + n] + lost * self.unexplained + vague
        gain: cython.double = self.gain(p, n)
        if self.finished:
            if bits + extra < self.last.worst:
                self.last.add(bits + extra, (self.source, column, low, high, bits, extra, p, n))
            # A clause to go on from must be nearly pure, since no later one can shed its negatives.
            loss: cython.double = n + (bits - self.spent + vague) / self.price[1] - gain
            if loss < self.gainful.worst:
                self.gainful.add(loss, (self.source, column, low, high, bits, extra, p, n))
            if loss < self.modest.worst and 2 * lost >= p:
                self.modest.add(loss, (self.source, column, low, high, bits, extra, p, n))
        if (n or vague or not self.finished) and self.could_win(bits + 1, p):
            if int(bits) not in self.promising:
                self.promising[int(bits)] = Shortlist(KEPT), Shortlist(KEPT)
            careful, greedy = self.promising[int(bits)]
            score: cython.double = floor + HOPE * (extra - floor) + bits
            if score < careful.worst:
                careful.add(score, (self.source, column, low, high, bits, extra, p, n))
            score = bits + vague - 2 * gain
            if score < greedy.worst:
                greedy.add(score, (self.source, column, low, high, bits, extra, p, n))

    def tests(
        self, source: object, finished: bool, rows: Counts, holds: Flags, bits: Reals, filters: cython.bint
    ) -> None:
        """Weighs each column of `holds`. A row is an example and its question, and `rows` is sorted.

        If the tests are mere `filters`, one that every row passes is no step at all.
        """
        self.source, self.finished = source, finished
        width: cython.Py_ssize_t = holds.shape[1]
        counts: Counts = np.zeros((len(self.decoys) + 4, width), "long")
        some: cython.Py_ssize_t = len(self.decoys) + 2  # whether a row of this example has passed
        passed: cython.Py_ssize_t = some + 1
        row: cython.Py_ssize_t
        column: cython.Py_ssize_t
        for row in range(rows.shape[0]):
            for column in range(width):
                counts[some, column] |= holds[rows[row, 1], column]
                counts[passed, column] += holds[rows[row, 1], column]
            if row + 1 == rows.shape[0] or rows[row + 1, 0] != rows[row, 0]:
                label: cython.long = self.labels[rows[row, 0]]
                for column in range(width):
                    counts[label, column] += counts[some, column]
                    counts[some, column] = 0
        for column in range(width):
            idle: cython.bint = filters and counts[passed, column] == rows.shape[0]
            if not idle and self.could_win(bits[column], counts[1, column]):
                vague: cython.double = self.vagueness(counts, column)
                self.weigh((column, 0.0, 0.0), bits[column], vague, counts[1, column], counts[0, column])

    def thresholds(
        self,
        source: object,
        finished: bool,
        rows: Counts,
        order: Counts,
        ranked: Matrix,
        bits: Reals,
        centred: cython.bint,
    ) -> None:
        """Weighs the best cuts of each sorted row of distances in `ranked`, whose questions are in `order`.

        A cut lies midway between two labelled examples, so decoys have no say in where. It costs more the
        narrower that gap and, for distances from a centre, the more loosely the examples cluster there.
        """
        self.source, self.finished = source, finished
        first: Integers = np.full(order.shape[1], -1, "long")  # with `after`, the rows of each question
        after: Integers = np.empty(rows.shape[0], "long")
        seen: Integers = np.full(len(self.labels), -1, "long")
        counts: Counts = np.zeros((len(self.decoys) + 2, order.shape[0]), "long")
        row: cython.Py_ssize_t
        for row in range(rows.shape[0]):
            after[row], first[rows[row, 1]] = first[rows[row, 1]], row
        # For each measure of promise, the best cut: its score, and what `weigh` needs to know of it.
        best: Matrix = np.full((3, 8), np.inf)
        column: cython.Py_ssize_t
        at: cython.Py_ssize_t
        for column in range(order.shape[0]):
            low: cython.double = -INFINITY
            spread: cython.double = _spread(ranked, column)
            for at in range(order.shape[1]):
                high: cython.double = ranked[column, at]
                if high == INFINITY:
                    break
                row = first[order[column, at]]
                while row >= 0:
                    example: cython.long = rows[row, 0]
                    row = after[row]
                    if seen[example] == column:
                        continue
                    seen[example] = column
                    if self.labels[example] < 2:
                        p: cython.long = counts[1, column]
                        n: cython.long = counts[0, column]
                        if high - low > 1e-6 and self.could_win(bits[column], p):
                            length: cython.double = bits[column] + _precision(low, high, spread, centred)
                            self.compare(
                                best, (column, low, high), length, self.vagueness(counts, column), p, n
                            )
                        low = high
                    counts[self.labels[example], column] += 1
        self.weigh_best(best)

    @cython.cfunc
    def compare(
        self,
        best: Matrix,
        place: tuple[cython.Py_ssize_t, cython.double, cython.double],
        bits: cython.double,
        vague: cython.double,
        p: cython.long,
        n: cython.long,
    ) -> None:
        lost: cython.double = self.price[self.admitted + self.wanted - p]
        errors: cython.double = self.price[self.admitted + self.wanted - p + n]
        lost += (self.wanted - p) * self.unexplained
        errors += (self.wanted - p) * self.unexplained + self.charge(vague, p)
        way: cython.int
        for way in range(3):
            score: cython.double = (
                errors if way == 0 else lost + HOPE * (errors - lost) if way == 1 else -2 * self.gain(p, n)
            )
            if bits + score < best[way, 0]:
                best[way, 0] = bits + score
                best[way, 1], best[way, 2], best[way, 3] = place
                best[way, 4], best[way, 5], best[way, 6], best[way, 7] = bits, vague, p, n

    @cython.cfunc
    def weigh_best(self, best: Matrix) -> None:
        way: cython.int
        for way in range(3):
            if best[way, 0] < INFINITY and (way == 0 or best[way, 4] != best[way - 1, 4]):
                place = int(best[way, 1]), best[way, 2], best[way, 3]
                self.weigh(place, best[way, 4], best[way, 5], int(best[way, 6]), int(best[way, 7]))


@cython.cfunc
def _precision(
    low: cython.double, high: cython.double, spread: cython.double, centred: cython.bint
) -> cython.double:
    """The bits that it takes to state a cut between two distances."""
    return min(log2(spread / (high - low)), MAX_PRECISION_BITS) + (
        LOOSENESS_BITS * low / high if centred else 0
    )


@cython.cfunc
def _spread(ranked: Matrix, column: cython.Py_ssize_t) -> cython.double:
    last: cython.Py_ssize_t = ranked.shape[1] - 1
    while last and ranked[column, last] == INFINITY:
        last -= 1
    return ranked[column, last] - ranked[column, 0]
