"""Weight learning: the pseudo-likelihood of hidden labels, with Gaussian priors and tied weights.

Labels are hidden a fold at a time, and the network is solved without them. Each hidden blob then makes a
small problem of its own: its rules, and what its neighbours would believe without it. Only labels are ever
targets; the network's own answers never are.
"""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from .caution import caution, caution_key
from .factors import Floats
from .graph import Node, Terms
from .habits import habit_questions, habit_spreads
from .likelihood import Likelihood, Parameters, Question, Target, factors_of, target_losses
from .minimise import minimise
from .model import GroundModel
from .syntax import MAX_WEIGHT
from .values import NO_LABEL, UNKNOWN, Label, Snapshot
from .weights import Key, Weights, lessons_of, weights_of

MIN_LABELS = 12
MAX_LABELS = 1000  # the latest; the others are never hidden
FOLDS = 4
STRANGERS = 0.5  # for each known person who comes, as far as learning is concerned
FEW_PEOPLE = 6
NEGLIGIBLE = 0.005  # a shift too small to store

Targets = dict[str, list[Target]]  # by blob


class WeightFit(NamedTuple):
    """`weights` is None unless they did better. Scores are log-losses on hidden labels: less is better."""

    weights: Weights | None
    before: float
    after: float


def learn_weights(snapshot: Snapshot) -> WeightFit:
    """Fits weights afresh from the priors and the labels. The same snapshot always gives the same result.

    They must beat the priors on hidden labels by more than chance would, and also the present weights on
    the labels that those never saw. Present weights that rest on a withdrawn label have no such standing.
    """
    model = GroundModel.of(snapshot)
    targets = _targets(model, snapshot)
    lessons = [_lesson(blob, label) for blob, label in snapshot.labels.items()]
    taught = set(lessons_of(snapshot.weights))
    outdated = bool(model.shifts) and not (taught and taught <= set(lessons))
    fallback = weights_of({}) if outdated else None
    if len(targets) < MIN_LABELS or not model.rules.rules:
        return WeightFit(fallback, 0.0, 0.0)

    folds = [dict(list(targets.items())[start::FOLDS]) for start in range(FOLDS)]
    present, priors = _judged(model, model.shifts, folds), _judged(model, {}, folds)
    questions = [ask(model, fold) for fold in folds]
    trials = []
    for index, fold in enumerate(folds):
        others = [question for part in (*questions[:index], *questions[index + 1 :]) for question in part]
        trials.append(_judged(model, fit(others, model), [fold]))
    learned = np.concatenate(trials)

    gains, cautious_gains = (priors - learned).T
    if gains.mean() <= gains.std() / np.sqrt(len(gains)) + 1e-4 or cautious_gains.mean() <= 0:
        return WeightFit(fallback, float(priors[:, 0].mean()), float(learned[:, 0].mean()))
    before, after = priors, learned
    if taught and not outdated:
        blobs = [blob for fold in folds for blob in fold]
        new = np.array([_lesson(blob, snapshot.labels[blob]) not in taught for blob in blobs])
        before, after = (present[new], learned[new]) if new.any() else (learned, learned)
    scores = float(before[:, 0].mean()), float(after[:, 0].mean())
    if scores[1] >= scores[0]:
        return WeightFit(None, *scores)
    used = [_lesson(blob, snapshot.labels[blob]) for blob in targets]
    return WeightFit(weights_of(fit([q for part in questions for q in part], model), used), *scores)


def ask(model: GroundModel, targets: Targets) -> list[Question]:
    """Hides these blobs' labels together, and gathers what then bears on each."""
    questions = []
    with _hidden(model, list(targets)):
        for blob, listed in targets.items():
            node, links = model.graph.nodes[blob], []
            for other, link in node.links.items():
                if parts := link.weighed(model.graph.lifetime):
                    turned = [(factor, weight, end ^ (link.second is node)) for factor, weight, end in parts]
                    links.append((turned, model.solver.marginal(other.index, link.edge)))
            questions += [Question(_terms(model, node, target), links, target) for target in listed]
    return questions


def fit(questions: Sequence[Question], model: GroundModel) -> dict[Key, float]:
    """The most probable shifts from the priors that name no more strangers than the priors do."""
    habits = list(habit_questions(questions, model.states))
    factors = list(factors_of(questions))
    if not factors:
        return {}
    parameters = Parameters(factors, model.states, habit_spreads(habits))
    likelihood = Likelihood([*questions, *habits], parameters)

    def objective(vector: Floats) -> tuple[float, Floats]:
        loss, gradient = likelihood(vector)
        return loss + float(vector @ vector) / 2, gradient + vector

    vector = minimise(objective, np.zeros(len(parameters)))
    shifts = parameters.shifts(vector)
    if place := caution_key(model.rules):
        shifts[place] = caution(questions, parameters, vector, model.states)
    kept = ((key, shift) for key, shift in shifts.items() if abs(shift) > NEGLIGIBLE)
    return {key: round(max(-MAX_WEIGHT, min(shift, MAX_WEIGHT)), 3) for key, shift in kept}


def _targets(model: GroundModel, snapshot: Snapshot) -> Targets:
    """What each label teaches.

    Users name the people whom they know and seldom label a stranger, so labels alone would teach that
    nobody is unknown. Each named blob therefore also stands for a stranger: with its own person ruled out,
    the right answer is Unknown.
    """
    counts = Counter(label.person for label in model.labels.values())
    people = len(model.people) - 1
    if people < 2:
        return {}  # no stand-in for a stranger could be mistaken for anybody
    # Among few people a stand-in has few chances to be mistaken, so each chance has to count for more.
    strangers = STRANGERS * (1 + FEW_PEOPLE / (people - 1))
    states = np.arange(people + 1)
    targets: Targets = {}
    seen = [blob for blob in model.labels if snapshot.evidence[blob]]
    for blob in sorted(seen, key=lambda blob: (snapshot.times[blob], blob))[-MAX_LABELS:]:
        person, not_people = model.labels[blob]
        if person is None:
            right = ~np.isin(states, [model.states[other] for other in not_people])
        else:
            right = states == model.states[person]
        targets[blob] = []
        if person in (None, UNKNOWN) or counts[person] > 1:  # nothing could point to a person's only face
            targets[blob].append(Target(right, states >= 0, 1.0))
        if person not in (None, UNKNOWN):
            targets[blob].append(Target(states == 0, ~right, strangers))
    return targets


def _judged(model: GroundModel, shifts: dict[Key, float], folds: list[Targets]) -> Floats:
    """Two errors for each blob, from the whole network, so that feedback round loops shows up.

    The log-loss measures the fit itself. It leaves out caution, which is for strangers whom the labels
    do not show. The squared error tells whether anything is still gained with caution.
    """
    model.set_shifts(shifts)
    place = caution_key(model.rules)
    bare = np.zeros(len(model.people))
    bare[0] = -shifts.get(place, 0.0) if place else 0.0
    errors = []
    for fold in folds:
        with _hidden(model, list(fold)):
            errors += [
                _errors(model, model.graph.nodes[blob], targets, bare) for blob, targets in fold.items()
            ]
    return np.array(errors)


def _errors(model: GroundModel, node: Node, targets: list[Target], bare: Floats) -> Floats:
    of_links = np.log(model.solver.marginal(node.index) + 1e-300) - _scores(node.terms)
    errors = []
    for target in targets:
        scores = of_links + _scores(_terms(model, node, target))
        losses, _ = target_losses(np.array([scores + bare, scores]), target.right, target.possible)
        errors.append((losses[0], (1 - np.exp(-losses[1])) ** 2))
    return np.asarray(np.average(errors, axis=0, weights=[target.importance for target in targets]))


def _terms(model: GroundModel, node: Node, target: Target) -> Terms:
    """A stand-in has no evidence that names its own person, as a true stranger would not."""
    absent = {model.people[state] for state in np.flatnonzero(~target.possible)}
    return [term for term in node.terms if absent.isdisjoint(term[0].bound.values())]


def _scores(terms: Terms) -> Floats:
    return np.asarray(sum(strength * factor.table.own for factor, strength in terms))


@contextmanager
def _hidden(model: GroundModel, blobs: list[str]) -> Iterator[None]:
    labels = [model.labels[blob] for blob in blobs]
    for blob in blobs:
        model.label(blob, NO_LABEL)
    model.solve()
    yield
    for blob, label in zip(blobs, labels, strict=True):
        model.label(blob, label)


def _lesson(blob: str, label: Label) -> int:
    """A checksum that tells whether weights were learned from this very label."""
    return zlib.crc32(ascii((blob, label.person, sorted(label.not_people))).encode())
