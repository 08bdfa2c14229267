# cython: language_level=3, binding=False, infer_types=True
# mypy: disable-error-code="var-annotated"
"""The answers of some goals to a growing list of questions, as columns of numbers.

There may be millions. Kept as rows, they would cost the garbage collector more than they cost to find.
"""

from typing import Any

import cython

from ..machine import solve_some


@cython.final
@cython.cclass
class AnswerColumns:
    """Reads a rule whose rows hold so many `constants`, then each slot's arguments, then any measure.

    Answer i is to question `owners[i]`. Its constants are number `chosen[i]` of `choices`, it measures
    `values[i]`, and it opens a question for each slot, whose numbers follow each other in `opens`.
    """

    rule: Any
    constants: cython.Py_ssize_t
    arities: list[int]
    asked = cython.declare(cython.Py_ssize_t, visibility="readonly")
    choices = cython.declare(dict, visibility="readonly")
    owners = cython.declare(list, visibility="readonly")
    chosen = cython.declare(list, visibility="readonly")
    opens = cython.declare(list, visibility="readonly")
    values = cython.declare(list, visibility="readonly")

    def __init__(self, rule: Any, constants: int, arities: list[int]) -> None:
        self.rule, self.constants, self.arities, self.asked = rule, constants, arities, 0
        self.choices, self.owners, self.chosen, self.opens, self.values = {}, [], [], [], []

    def extend(self, asked: list[Any], questions: Any, grow: cython.bint) -> None:
        """Answers a few more of `asked`. A question that is opened is numbered in `questions`, by arity.

        One that is not there yet is added if they may `grow`, and is otherwise -1.
        """
        row: tuple[Any, ...]
        known: dict[Any, int]
        start: cython.Py_ssize_t
        arity: cython.Py_ssize_t
        self.asked, owners, rows = solve_some(self.rule, asked, self.asked)
        self.owners += owners
        for index, row in enumerate(rows):
            self.chosen.append(self.choices.setdefault(row[: self.constants], len(self.choices)))
            start = self.constants
            for arity in self.arities:
                known, question = questions[arity], (asked[owners[index]][0], row[start : start + arity])
                self.opens.append(known.setdefault(question, len(known)) if grow else known.get(question, -1))
                start += arity
            if start < len(row):
                self.values.append(row[start])
