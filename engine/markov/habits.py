"""Habits: rules with a weight for each person, whose evidence names nobody.

A clear face leaves its other evidence nothing to explain, so most labels would teach no habit at all. Each
named blob is therefore asked about once more, with only its habits to go by.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from .factors import Factor
from .likelihood import Question, Target
from .rules import Rule

_SPREADS = 0.1, 2.0  # the least and the most


def habit_questions(questions: Sequence[Question], states: Mapping[str, int]) -> Iterator[Question]:
    """Each named blob again, with only its habits."""
    known = np.arange(len(states)) > 0
    for terms, _, target in questions:
        habits = [(factor, strength) for factor, strength in terms if is_habit(factor, states)]
        if habits and not target.right[0]:
            yield Question(habits, [], Target(target.right, known, 1.0))


def habit_spreads(questions: Sequence[Question]) -> dict[Rule, float]:
    """For each rule, how widely people differ beyond chance: the deviation for its weights' prior.

    Where nobody has the habit, this keeps a few labels a person from being taken for one.
    """
    counts: dict[Rule, dict[Factor, np.ndarray]] = {}
    for terms, _, target in questions:
        for factor, strength in terms:
            rows = counts.setdefault(factor.rule, {})
            rows[factor] = rows.get(factor, 0) + strength * target.right
    shares = sum(question.target.right / len(questions) for question in questions)
    spreads = {}
    for rule, rows in counts.items():
        seen = np.array(list(rows.values()))
        totals = seen.sum(axis=1, keepdims=True)
        expected = totals * shares
        by_chance = expected * (1 - shares) * (1 - totals / len(questions))
        excess = max(0.0, ((seen - expected) ** 2 - by_chance).sum() / (expected**2).sum())
        # The excess is the variance of seen / expected, and the weights are the logarithms of such ratios.
        spreads[rule] = float(np.sqrt(np.log1p(excess)).clip(*_SPREADS))
    return spreads


def is_habit(factor: Factor, states: Mapping[str, int]) -> bool:
    personal = any(person.name in factor.rule.plus for person in factor.case.people)
    return personal and states.keys().isdisjoint(factor.bound.values())
