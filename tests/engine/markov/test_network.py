"""The network as it changes: warm answers, limits on links, fading, forgetting and reasons."""

import json
import math
import pickle
import random
import tracemalloc

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from foveal.engine.errors import FovealError
from foveal.engine.markov import UNKNOWN, Atom, Network, Rules
from foveal.engine.markov.graph import MAX_DEGREE
from foveal.engine.markov.weights import weights_of
from tests.engine.markov.exact import marginals, network
from tests.support.markov_graphs import RULES, NumpySolver, Stream

TEXT = """
2 Label(b, Unknown)
4 Resembles(b, o) => Label(b, o)
9 Similar(a, b) ^ Label(a, o) => Label(b, o)
SameFrame(a, b) ^ o != Unknown => !Label(a, o) v !Label(b, o).
InZone(b, +z) => Label(b, +o)
"""
ZONE_RULE = "InZone(b, +z) => Label(b, +o)"
PEOPLE = ["ada", "bo"]
LIKE_ADA = Atom("Resembles", ("ada",))


def similar(*blobs):
    return [Atom("Similar", (blob,)) for blob in blobs]


def clique(count, *atoms):
    blobs = [f"s{n}" for n in range(count)]
    return {blob: [*similar(*blobs[:n]), *atoms] for n, blob in enumerate(blobs)}


def from_scratch(net):
    snapshot = pickle.loads(pickle.dumps(net.snapshot()))
    cold = Network(Rules.parse(snapshot.rules), snapshot.weights, lifetime=snapshot.lifetime)
    for person in snapshot.people:
        cold.add_person(person)
    for blob in reversed(snapshot.evidence):
        cold.observe(blob)
    for blob, atoms in snapshot.evidence.items():
        cold.observe(blob, atoms, snapshot.times[blob])
    for blob, label in snapshot.labels.items():
        cold.label(blob, *label)
    return marginals(cold, snapshot.evidence)


@pytest.mark.parametrize("seed", range(3))
def test_a_long_run_agrees_with_an_independent_cold_solve(seed):
    stream = Stream(people=8, capacity=150, seed=seed)
    for step in range(1, 601):
        stream.add()
        stream.expire()
        if step % 100 < 30 and step % 3 == 0:
            stream.correct()
        stream.network.settle()
        if step % 100 == 0:
            errors = marginals(stream.network, stream.truth) - NumpySolver(stream.network.snapshot()).solve()
            assert (np.abs(errors).max(axis=1) <= 0.01).mean() >= 0.99
    stream.expire()
    assert len(stream.network) - len(stream.network.snapshot().labels) <= 150


blobs = st.sampled_from("stuvwx")
people = st.sampled_from(["ada", "bo", "cy"])
atoms = st.lists(
    st.builds(Atom, st.sampled_from(["Similar", "Near"]), st.tuples(blobs), st.sampled_from([0, 0.5, 1]))
    | st.builds(Atom, st.just("Resembles"), st.tuples(people), st.just(1))
    | st.builds(Atom, st.just("Between"), st.tuples(blobs, blobs), st.just(1)),
    max_size=4,
)
operations = st.one_of(
    st.tuples(st.just("observe"), blobs, atoms, st.integers(0, 12)),
    st.tuples(st.just("observe"), blobs, atoms),
    st.tuples(st.just("label"), blobs, st.none() | people, st.sets(people, max_size=2)),
    st.tuples(st.just("remove"), blobs),
    st.tuples(st.sampled_from(["add_person", "remove_person"]), people),
    st.tuples(st.just("fade"), st.integers(0, 14)),
    st.just(("settle",)),
)


@settings(max_examples=120, phases=[Phase.generate])
@given(st.lists(operations, min_size=5, max_size=30), st.booleans())
def test_any_history_gives_the_answers_of_its_final_state(history, far_reaching):
    text = TEXT.replace("9 Sim", "2 Sim") + "1 Near(a, b) ^ Label(a, +p) => Label(b, +q)\n -1 p = q\n"
    if far_reaching:
        text += "1 Between(a, b, c) ^ Resembles(c, o) ^ !Near(b, a) ^ Label(a, o) => Label(b, o)\n"
        text += "1 Near(a, c) ^ Near(b, c) ^ Resembles(a, o) => Label(b, o)\n"
    net = network(text, PEOPLE, {blob: [] for blob in "stuv"}, lifetime=10, capacity=5)
    for name, *arguments in history:
        if name != "label" or arguments[0] in net:
            getattr(net, name)(*arguments)
    np.testing.assert_allclose(marginals(net, net.snapshot().evidence), from_scratch(net), atol=5e-3)


def test_a_large_tree_stays_exact_as_it_grows():
    rng, net = random.Random(0), network(TEXT, PEOPLE, {"s0": []})
    for n in range(1, 300):
        own = [Atom("Resembles", (rng.choice(PEOPLE),), rng.random())]
        net.observe(f"s{n}", own + similar(f"s{rng.randrange(n)}"))
        net.settle()
    np.testing.assert_allclose(marginals(net, net.snapshot().evidence), from_scratch(net), atol=1e-5)


@pytest.mark.parametrize("withdraw", [lambda net: net.label("s0"), lambda net: net.remove("s0")])
def test_a_withdrawn_label_does_not_live_on_in_a_loop(withdraw):
    net = network(TEXT, PEOPLE, clique(5, LIKE_ADA._replace(strength=0.4)), {"s0": "ada"})
    assert net.belief("s3").confidence > 0.9
    net.settle()
    withdraw(net)
    assert "s3" in net.settle()
    assert net.belief("s3").unknown > 0.9


def test_new_evidence_overturns_an_answer_that_a_loop_was_holding():
    evidence = clique(10)
    net = network(TEXT, PEOPLE, evidence)
    assert net.belief("s0").unknown > 0.99
    for blob, links in evidence.items():
        net.observe(blob, [*links, LIKE_ADA])
        net.settle()
    assert net.belief("s0").confidence > 0.99


def test_settle_reports_new_blobs_and_moved_answers_once():
    net = network(TEXT, PEOPLE, {"a": [], "b": similar("a"), "apart": [LIKE_ADA]})
    assert net.belief("a").unknown > 0.9  # asking first must not use the news up
    assert sorted(net.settle()) == ["a", "apart", "b"]
    net.observe("apart", [LIKE_ADA])
    assert net.settle() == []
    net.label("a", "bo")
    assert sorted(net.settle()) == ["a", "b"]
    assert net.belief("b").person == "bo"


def test_not_this_person_holds_against_any_evidence():
    net = network(TEXT, ["ada"], {"a": [], "b": [LIKE_ADA, *similar("a")]}, {"a": "ada"})
    net.label("b", not_people=["ada"])
    assert net.belief("b") == (None, 0, 1)


def test_two_in_one_frame_are_not_one_person_but_may_both_be_strangers():
    net = network(TEXT, PEOPLE, {"a": [LIKE_ADA], "b": [LIKE_ADA, Atom("SameFrame", ("a",))]})
    assert net.belief("a").confidence + net.belief("b").confidence <= 1
    net.label("a", UNKNOWN)
    net.observe("b", [Atom("SameFrame", ("a",))])
    assert net.belief("b").unknown == pytest.approx(math.e**2 / (math.e**2 + 2))


def test_contradictory_hard_rules_still_give_probabilities():
    evidence = {f"s{n}": [LIKE_ADA, *(Atom("SameFrame", (f"s{m}",)) for m in range(n))] for n in range(60)}
    net = network(TEXT + "Resembles(b, p) => Label(b, p).", PEOPLE, evidence, {"s0": "ada", "s1": "ada"})
    np.testing.assert_allclose(marginals(net, evidence).sum(axis=1), 1)


def test_many_links_pull_no_harder_than_one():
    def confidence(count):
        evidence = {f"s{n}": [] for n in range(count)}
        net = network(TEXT, PEOPLE, evidence | {"new": similar(*evidence)}, dict.fromkeys(evidence, "ada"))
        assert sum(reason.blob is not None for reason in net.why("new")) == min(count, MAX_DEGREE)
        return net.belief("new").confidence

    assert confidence(40) == pytest.approx(confidence(1))


def test_a_labelled_blob_names_any_number_of_others():
    net = network(
        TEXT, PEOPLE, {"known": []} | {f"s{n}": similar("known") for n in range(99)}, {"known": "bo"}
    )
    assert min(net.belief(f"s{n}").confidence for n in range(99)) > 0.99


def test_a_link_fades_with_time_unless_one_end_is_labelled():
    net = network(TEXT, PEOPLE, {"old": [LIKE_ADA]}, lifetime=100)
    confidences = []
    for time in (0, 70, 90, 100):
        net.observe("new", similar("old"), time)
        confidences.append(net.belief("new").confidence)
    assert confidences == sorted(set(confidences), reverse=True)
    assert confidences[-1] == pytest.approx(1 / (math.e**2 + 2))
    net.label("old", "ada")
    assert net.belief("new").confidence > 0.99


def test_the_old_and_the_surplus_leave_but_not_the_labelled_or_those_in_view():
    net = network(TEXT, PEOPLE, {}, capacity=3, lifetime=100)
    for time in (5, 0, 1, 2, 3, 4, 6):
        net.observe(f"s{time}", similar("s5"), time)
    net.label("s0", "ada")
    net.label("s1", not_people=["bo"])
    assert net.fade(6, keep={"s2"}) == ["s3", "s4"]
    net.observe("s6", similar("s5"), 50)
    assert net.fade(110) == ["s2", "s5"]
    assert net.evidence("s6") == ()
    net.label("s0")
    assert net.fade(110) == ["s0"]


def test_memory_is_flat():
    stream, used = Stream(people=5, capacity=50, labelled=0), []
    tracemalloc.start()
    for _ in range(2):
        for _ in range(700):
            stream.add()
            stream.expire()
            stream.network.settle()
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[1] - used[0] < 30_000


def test_forgetting_a_person_leaves_no_trace():
    weights = weights_of({(ZONE_RULE, ("hall", "ada")): 1.0, (ZONE_RULE, ("hall", "bo")): 3.0})
    evidence = {"a": [LIKE_ADA], "b": similar("a"), "c": [Atom("InZone", ("hall",))]}
    net = network(TEXT, PEOPLE, evidence, {"a": "ada"}, weights=json.loads(json.dumps(weights)))
    net.label("c", not_people=["ada"])
    net.settle()
    net.remove_person("ada")
    assert b"ada" not in pickle.dumps(net.snapshot())
    assert "b" in net.settle()
    assert net.marginals("c") == pytest.approx({UNKNOWN: 1 / (1 + math.e), "bo": math.e / (1 + math.e)})


def test_learned_weights_hold_for_a_rule_that_is_spaced_otherwise():
    text = "1 Hat(b) => Label(b, Unknown)\nInZone( b,+z )=>Label(b,+o)"
    net = network(text, PEOPLE, {"a": [Atom("InZone", ("hall",)), Atom("Hat")]})
    net.set_weights(weights_of({(ZONE_RULE, ("hall", "bo")): 3.0}))
    assert list(net.marginals("a").values()) == pytest.approx(np.exp([1, 0, 3]) / np.exp([1, 0, 3]).sum())


def test_reasons_add_up_to_the_answer_and_name_their_sources():
    stream = Stream(people=5, capacity=100, labelled=0.2)
    for _ in range(100):
        stream.add()
    net, labels = stream.network, stream.network.snapshot().labels
    for blob in stream.truth.keys() - labels.keys():
        odds, person, reasons = net.marginals(blob), net.belief(blob).person, net.why(blob)
        log_odds = math.log(odds.pop(person) / max(odds.values()))
        assert sum(reason.weight for reason in reasons) == pytest.approx(log_odds, abs=0.05)
        assert reasons == sorted(reasons, key=lambda reason: -abs(reason.weight))
        assert all(r.person == labels[r.blob].person for r in reasons if r.blob in labels)


def test_reasons_read_as_the_rules_do():
    net = Network(RULES)
    net.observe("photo")
    net.label("photo", "ada")
    net.observe("new", [Atom("SimilarFace", ("photo", "High")), Atom("Resembles", ("Low", "ada"))])
    assert net.why("new") == [
        (
            "SimilarFace(a, b, +level) ^ Label(a, o) => Label(b, o)",
            pytest.approx(5),
            ("High",),
            "photo",
            "ada",
        ),
        ("Label(b, Unknown)", -3, (), None, None),
        ("Resembles(b, +level, o) => Label(b, o)", 2, ("Low",), None, "ada"),
    ]


def test_with_nobody_enrolled_everybody_is_unknown():
    net = network(TEXT, [], clique(4))
    assert net.belief("s1") == (None, 0, 1)
    assert net.why("s1") == []


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda net: net.observe("a", [Atom("InZone", ("x",), math.nan)]), "strength from 0 to 1"),
        (lambda net: net.observe("a", [Atom("InZone", "hall")]), "a tuple of arguments"),
        (lambda net: net.observe("a", [LIKE_ADA] * 513), "at most 512"),
        (lambda net: net.observe("a", [], math.inf), "number of seconds"),
        (lambda net: net.label("a", not_people=[UNKNOWN]), "label it with the person"),
        (lambda net: net.belief("b"), "no blob 'b'"),
        (lambda net: net.why("a", "cy"), "no person 'cy'"),
        (lambda net: net.set_weights({"version": 2}), "newer"),
        (lambda net: net.set_weights(weights_of({(ZONE_RULE, ""): math.nan})), "damaged"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(call, cause):
    net = network(TEXT, PEOPLE, {"a": [LIKE_ADA]})
    before = net.snapshot()
    with pytest.raises(FovealError, match=cause):
        call(net)
    assert net.snapshot() == before


def test_a_rule_that_explodes_is_named_once_and_the_others_still_apply(caplog):
    text = TEXT + "1 A(b, w) ^ A(b, x) ^ A(b, y) ^ A(b, z) => Label(b, Unknown)"
    crowded = [LIKE_ADA, *(Atom("A", (str(n),)) for n in range(500))]
    net = network(text, PEOPLE, {"a": crowded, "b": crowded})
    assert net.belief("a").confidence > 0.8
    assert len(caplog.messages) == 1
    assert caplog.messages[0].startswith("rules:7: ")
