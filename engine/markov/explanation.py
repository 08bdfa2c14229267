"""Why a blob has the answer that it has."""

from collections.abc import Iterator

import numpy as np

from .factors import Factor, Floats
from .graph import Node, Part
from .model import GroundModel
from .rules import HARD
from .values import Reason

_SLIGHT = 0.005  # log-odds not worth a mention


def reasons(model: GroundModel, node: Node, person: str) -> list[Reason]:
    """Splits the log-odds of `person` against their best rival among rules and linked blobs.

    The weights add up to those log-odds. For a labelled blob they are what the rules would say of it.
    """
    sources = [*_own_sources(model, node), *_linked_sources(model, node)]
    state = model.states[person]
    scores = sum((scores for _, scores in sources), np.zeros(len(model.people)))
    scores[np.isinf(model.own_scores(node))] = -np.inf
    scores[state] = -np.inf
    rival = int(scores.argmax())
    weighed = [reason._replace(weight=float(scores[state] - scores[rival])) for reason, scores in sources]
    return sorted((r for r in weighed if abs(r.weight) > _SLIGHT), key=lambda r: -abs(r.weight))


def pair_scores(parts: list[Part], end: int, count: int) -> Floats:
    """The parts' log-potential, with the states of the link's given end down the rows."""
    total = np.zeros((count, count))
    for factor, strength, first in parts:
        own, other, same, cross = factor.table
        assert other is not None
        assert same is not None
        scores = own[:, None] + other + np.diag(same) + (0 if cross is None else cross)
        total += strength * (scores if first == end else scores.T)
    return total


def _own_sources(model: GroundModel, node: Node) -> Iterator[tuple[Reason, Floats]]:
    """What one rule says of one person is one reason, even if it is shared between two levels."""
    shares: dict[tuple[object, str | None], list[tuple[Factor, float]]] = {}
    for factor, strength in node.terms:
        named = next((value for value in factor.bound.values() if value in model.states), None)
        shares.setdefault((factor if named is None else factor.rule, named), []).append((factor, strength))
    for (_, named), terms in shares.items():
        main = max(terms, key=lambda term: term[1])[0]
        scores = np.sum([strength * factor.table.own for factor, strength in terms], axis=0)
        yield Reason(main.rule.text, 0.0, _constants(main), None, named), scores


def _linked_sources(model: GroundModel, node: Node) -> Iterator[tuple[Reason, Floats]]:
    """Rules on one link act together, so each is credited with what it adds to those before it."""
    for other, link in node.links.items():
        parts = link.weighed(model.graph.lifetime)
        if not parts:
            continue
        cavity = model.solver.marginal(other.index, -1 if node.clamped else link.edge)
        person = model.people[int(cavity.argmax())]
        scores, before = np.zeros((len(cavity), len(cavity))), np.zeros(len(cavity))
        for rule in dict.fromkeys(factor.rule for factor, _, _ in parts):
            own = [part for part in parts if part[0].rule is rule]
            scores += pair_scores(own, int(link.second is node), len(cavity))
            message = np.log(np.exp(scores.clip(-2 * HARD, 2 * HARD)) @ cavity)
            constants = _constants(max(own, key=lambda part: part[1])[0])
            yield Reason(rule.text, 0.0, constants, other.blob, person), message - before
            before = message


def _constants(factor: Factor) -> tuple[str, ...]:
    return tuple(factor.bound[name] for name in factor.rule.plus if name in factor.bound)
