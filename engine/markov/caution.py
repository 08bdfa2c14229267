"""Keeps learned weights from naming more strangers than the priors do.

Labels are nearly all of known people, so a fit to them trusts a likeness more than a stranger's allows. The
stranger who matters is one with a face on the verge of being named, who comes at anybody's time and place.
Whatever the new weights would add to the odds of such a face is given back to `Unknown`.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from .factors import Floats
from .graph import Terms
from .habits import is_habit
from .likelihood import Parameters, Question
from .rules import Rules
from .values import UNKNOWN
from .weights import Key


def caution_key(rules: Rules) -> Key | None:
    """Where caution is kept: a shift of the rule `Label(b, Unknown)`, if there is one, that no fit uses."""
    for rule in rules.rules:
        case = rule.cases[0]
        plain = not (rule.reads or rule.hard or case.comparisons) and case.people == ((UNKNOWN, False),)
        if plain and case.coefficients[1, 0] > 0:
            return rule.text, ()
    return None


def caution(
    questions: Sequence[Question], parameters: Parameters, vector: Floats, states: Mapping[str, int]
) -> float:
    """The log-odds to give back, when `vector` replaces the priors."""
    priors = parameters.tables(np.zeros_like(vector))
    raised = parameters.tables(vector) - priors

    def odds(tables: Floats, terms: Terms, habits: bool) -> Floats:
        chosen = [(factor, strength) for factor, strength in terms if is_habit(factor, states) == habits]
        scores = (
            np.array([strength for _, strength in chosen]) @ tables[[parameters.rows[f] for f, _ in chosen]]
        )
        return np.asarray(scores - scores[0])

    named = [(terms, int(target.right.argmax())) for terms, _, target in questions if not target.right[0]]
    if not named:
        return 0.0
    # Strangers grow rarer about as e to the minus their odds, so raises are averaged as exponentials.
    occasions = [raises for terms, _ in named if (raises := odds(raised, terms, True)).any()]
    by_chance = np.log(np.exp(occasions).mean(axis=0)) if occasions else np.zeros(len(states))
    before = np.array([odds(priors, terms, False)[person] for terms, person in named])
    raises = np.array([odds(raised, terms, False)[person] + by_chance[person] for terms, person in named])
    verge = 1 / np.cosh(before / 2) ** 2
    return max(float(np.log(np.average(np.exp(raises), weights=verge))), 0.0)
