"""Many looks in one matrix, so that a face is compared with all of them at once."""

from copy import copy

import numpy as np
from numpy.typing import NDArray

from .cues import TORSO_BINS
from .frontend import NO_COHORT, Floats, FrontEnd
from .looks import Look


class LookTable:
    """Rows are dense: removing one moves the last into its place."""

    def __init__(self, front_end: FrontEnd) -> None:
        self._front_end = front_end
        self.keys: list[str] = []
        self._rows: dict[str, int] = {}
        columns = [
            ("vector", "f4", front_end.length),
            ("torso", "f4", TORSO_BINS),
            ("quality", "f4"),
            ("time", "f8"),
            ("named", "?"),
        ]
        self._data = np.zeros(16, np.dtype(columns, align=True))

    def __len__(self) -> int:
        return len(self.keys)

    def __contains__(self, key: str) -> bool:
        return key in self._rows

    def put(self, key: str, look: Look, time: float = np.nan, named: bool = False) -> None:
        """`time` is when it was seen, if that is known. `named` is whether a label names it."""
        if key not in self._rows:
            if len(self) == len(self._data):
                self._data = np.concatenate([self._data, np.zeros(len(self) // 2, self._data.dtype)])
            self._rows[key] = len(self)
            self.keys.append(key)
        self._data[self._rows[key]] = look.vector, look.cues.torso_vector(), look.quality, time, named

    def discard(self, key: str) -> None:
        if (row := self._rows.pop(key, None)) is None:
            return
        last = self.keys.pop()
        if last != key:
            self.keys[row], self._rows[last] = last, row
            self._data[row] = self._data[len(self)]
        self._data[len(self)] = 0  # a forgotten face leaves no trace

    def around(self, key: str, most: int) -> "LookTable":
        """The rows that were added nearest to this key's, or last, to be read at once."""
        if len(self) <= most:
            return self
        row = self._rows.get(key)
        start = len(self) - most if row is None else min(max(row - most // 2, 0), len(self) - most)
        part = copy(self)
        part.keys, part._data = self.keys[start : start + most], self._data[start : start + most]
        part._rows = {} if row is None else {key: row - start}
        return part

    def similarity(self, look: Look) -> Floats:
        """The cosine between the look and each row."""
        return np.asarray(self._data["vector"][: len(self)] @ look.vector)

    def odds(self, look: Look, skip: str | None = None, cohort: Floats = NO_COHORT) -> Floats:
        """The log-odds that each row is the look's person; minus infinity for the row to skip."""
        odds = self._front_end.odds(self.similarity(look), look.quality, self.qualities(), cohort)
        if skip in self._rows:
            odds[self._rows[skip]] = -np.inf
        return odds

    def qualities(self) -> Floats:
        return self._data["quality"][: len(self)]

    def named(self) -> NDArray[np.bool_]:
        return self._data["named"][: len(self)]

    def dressed_like(self, look: Look, time: float, within: float) -> Floats:
        """The cosine between torsos, or 0 for a row that was not seen within so many seconds of `time`."""
        used = self._data[: len(self)]
        return np.asarray((used["torso"] @ look.cues.torso_vector()) * (np.abs(used["time"] - time) < within))

    def best(self, scores: Floats, above: float, most: int) -> list[tuple[str, float]]:
        """The keys with the highest scores, best first."""
        rows: NDArray[np.intp] = np.flatnonzero(scores > above)
        rows = rows[np.argsort(-scores[rows], kind="stable")[:most]]
        return [
            (self.keys[row], score) for row, score in zip(rows.tolist(), scores[rows].tolist(), strict=True)
        ]
