"""Weight learning: its gradient, what it finds, and when it declines."""

import json
import pickle
import random

import numpy as np
import pytest

from foveal.engine.markov import UNKNOWN, Atom, Rules, learn_weights, without_person
from foveal.engine.markov.learning import ask
from foveal.engine.markov.likelihood import Likelihood, Parameters, Target, factors_of
from foveal.engine.markov.minimise import minimise
from foveal.engine.markov.model import GroundModel
from foveal.engine.markov.weights import shifts_of, weights_of
from tests.engine.markov.exact import exact_marginals, network
from tests.engine.markov.test_semantics import BASE, ONE_BLOB, PEOPLE, TWO_BLOBS, world

TEXT = """
2 Label(b, Unknown)
Resembles(b, +level, o) => Label(b, o)
    6 level = High
    2 level = Low
InZone(b, +z) => Label(b, +o)
"""
STATES = np.arange(len(PEOPLE) + 1)


def check_gradient(net, blob):
    """Against finite differences of the log-probability that enumeration gives, away from the priors."""
    snapshot = net.snapshot()
    model = GroundModel.of(snapshot)
    state = model.states[snapshot.labels[blob].person]
    questions = ask(model, {blob: [Target(state == STATES, STATES >= 0, 1.0)]})
    parameters = Parameters(factors_of(questions), model.states, {})
    hidden = snapshot._replace(labels={b: label for b, label in snapshot.labels.items() if b != blob})

    def exact(vector):
        every = exact_marginals(hidden._replace(weights=weights_of(parameters.shifts(vector))))
        return -np.log(every[list(snapshot.evidence).index(blob), state])

    point, *directions = np.random.default_rng(0).normal(size=(4, len(parameters))) / 2
    loss, gradient = Likelihood(questions, parameters)(point)
    assert loss == pytest.approx(exact(point), abs=1e-6)
    for direction in directions:
        slope = (exact(point + 1e-4 * direction) - exact(point - 1e-4 * direction)) / 2e-4
        assert gradient @ direction == pytest.approx(slope, abs=1e-5)


@pytest.mark.parametrize("rule", [rule for rule in ONE_BLOB + TWO_BLOBS if not rule.endswith(".")])
def test_the_gradient_is_exact_among_labelled_neighbours(rule):
    evidence = dict(list(world(1, pairs=Rules.parse(BASE + rule).rules[-1].pulls).items())[:4])
    labels = dict(zip(evidence, ["ada", "ada", UNKNOWN, "bo"], strict=True))
    for blob in ("s0", "s1", "s3"):
        check_gradient(network(BASE + rule, PEOPLE, evidence, labels), blob)


@pytest.mark.parametrize("rule", [TWO_BLOBS[index] for index in (1, 5, 8, 9)])
def test_the_gradient_of_links_is_exact_beside_an_unlabelled_neighbour(rule):
    """Its own evidence is a hard rule here, since the estimator holds a neighbour's beliefs fixed."""
    text = "Refused(b, o) => !Label(b, o).\n" + rule
    evidence = {"a": [Atom("Refused", ("bo",))], "b": [Atom("Near", ("a",))]}
    check_gradient(network(text, PEOPLE, evidence, {"b": "cy"}), "b")


def test_minimise_follows_a_curved_valley():
    def rosenbrock(point):
        x, y = point
        return 1 + (1 - x) ** 2 + 10 * (y - x * x) ** 2, np.array(
            [2 * x - 2 - 40 * x * (y - x * x), 20 * (y - x * x)]
        )

    np.testing.assert_allclose(minimise(rosenbrock, np.array([-1.0, 1.0])), 1, atol=0.01)


def visits(net, numbers, habits=True):
    """Clear faces, each labelled. With habits, everybody keeps to a zone named after them."""
    for number in numbers:
        rng = random.Random(number)
        person, other = rng.sample(PEOPLE, 2)
        zone = f"zone{PEOPLE.index(person if habits else rng.choice(PEOPLE))}"
        atoms = [
            Atom("Resembles", ("High", person)),
            Atom("Resembles", ("Low", other)),
            Atom("InZone", (zone,)),
        ]
        net.observe(f"s{number}", atoms, number)
        net.label(f"s{number}", person)
    return net


def test_habits_are_learned_from_clear_faces_and_name_nobody_alone():
    net = visits(network(TEXT, PEOPLE, {}), range(60))
    learned = learn_weights(pickle.loads(pickle.dumps(net.snapshot())))
    assert learned.after < learned.before
    assert learned == learn_weights(net.snapshot())
    net.set_weights(json.loads(json.dumps(learned.weights)))
    net.observe(
        "torn", [Atom("Resembles", ("High", p)) for p in ("ada", "bo")] + [Atom("InZone", ("zone1",))]
    )
    net.observe("stranger", [Atom("InZone", ("zone1",))])
    assert net.marginals("torn")["bo"] > 0.85
    assert net.belief("stranger").unknown > 0.5
    assert "bo" in json.dumps(learned.weights)
    assert '"bo"' not in json.dumps(without_person(learned.weights, "bo"))


def test_labels_of_known_people_alone_do_not_teach_that_nobody_is_a_stranger():
    net = visits(network(TEXT, PEOPLE, {}), range(200), habits=False)
    net.observe("stranger", [Atom("Resembles", ("Low", "ada"))])
    before = net.belief("stranger").unknown
    net.set_weights(learn_weights(net.snapshot()).weights)
    assert net.belief("stranger").unknown > before


def test_learning_names_no_more_lookalike_strangers_than_the_priors():
    """Every labelled likeness is true, so a plain fit would trust any. Habits must still help."""
    net = visits(network(TEXT.replace("6 level", "3 level"), PEOPLE, {}), range(120))
    for zone in range(len(PEOPLE)):
        net.observe(
            f"like ada {zone}", [Atom("Resembles", ("High", "ada")), Atom("InZone", (f"zone{zone}",))]
        )

    def odds():
        beliefs = [net.marginals(f"like ada {zone}") for zone in range(len(PEOPLE))]
        return np.array([belief["ada"] / belief[UNKNOWN] for belief in beliefs])

    before = odds()
    net.set_weights(learn_weights(net.snapshot()).weights)
    assert odds().mean() <= 1.1 * before.mean() and odds()[0] > 2 * before[0]


def test_weights_that_fit_only_noise_are_declined():
    """The prior of Unknown is already the best for these labels, so there is nothing true to learn."""
    declined = 0
    for seed in range(10):
        rng = random.Random(seed)
        evidence = {f"s{n}": [Atom("InZone", (str(rng.randrange(20)),))] for n in range(60)}
        labels = {blob: rng.choice([UNKNOWN, *PEOPLE]) for blob in evidence}
        net = network("1.7 Label(b, Unknown)\nInZone(b, +z) => Label(b, +o)", PEOPLE, evidence, labels)
        declined += learn_weights(net.snapshot()).weights is None
    assert declined >= 9


def test_unlabelled_blobs_teach_nothing():
    net = visits(network(TEXT, PEOPLE, {}), range(30))
    before = learn_weights(net.snapshot())
    for number in range(100):
        net.observe(f"guess{number}", [Atom("Resembles", ("High", "ada")), Atom("InZone", ("zone2",))])
    assert learn_weights(net.snapshot()) == before


def test_too_few_labels_or_people_teach_nothing():
    assert learn_weights(visits(network(TEXT, PEOPLE, {}), range(5)).snapshot()).weights is None
    evidence = {f"s{n}": [Atom("Resembles", ("Low", "ada"))] for n in range(50)}
    assert (
        learn_weights(network(TEXT, [], evidence, dict.fromkeys(evidence, "ada")).snapshot()).weights is None
    )


def test_weights_are_replaced_only_when_there_are_new_labels_to_prove_it_on():
    net = visits(network(TEXT, PEOPLE, {}), range(20))
    net.set_weights(learn_weights(net.snapshot()).weights)
    assert shifts_of(net.weights)
    assert learn_weights(net.snapshot()).weights is None
    assert learn_weights(visits(net, range(20, 80)).snapshot()).weights is not None


def test_weights_go_when_the_labels_behind_them_are_withdrawn():
    net = visits(network(TEXT, PEOPLE, {}), range(20))
    net.set_weights(learn_weights(net.snapshot()).weights)
    for number in range(15):
        net.label(f"s{number}")
    assert learn_weights(net.snapshot()).weights == weights_of({})


def test_not_this_person_is_learned_from_too():
    net = visits(network(TEXT, PEOPLE, {}), range(20))
    lookalike = [Atom("Resembles", ("High", "ada")), Atom("InZone", ("street",))]
    for number in range(20):
        net.observe(f"other{number}", lookalike)
        net.label(f"other{number}", not_people=["ada"])
    net.observe("again", lookalike)
    assert net.belief("again").confidence > 0.9
    net.set_weights(learn_weights(net.snapshot()).weights)
    assert net.belief("again").confidence < 0.5
