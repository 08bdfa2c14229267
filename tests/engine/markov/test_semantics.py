"""On trees the engine gives what the definition of Markov logic gives, whatever the rules."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foveal.engine.errors import FovealError
from foveal.engine.markov import Atom, Rules
from tests.engine.markov.exact import exact_marginals, marginals, network

PEOPLE = ["ada", "bo", "cy"]
BASE = """
Near(blob, blob)
0.4 Label(b, Unknown)
Resembles(b, +level, o) => Label(b, o)
    2.0 level = High
    0.7 level = Low
"""
ONE_BLOB = [
    "1.3 Recognised(b, +p) => Label(b, +o)\n 2.5 o = p\n -1 o = Unknown",
    "1.1 InZone(b, Porch) v InZone(b, Hall) => Label(b, Unknown)",
    "0.9 !InZone(b, Porch) ^ Recognised(b, p) => !Label(b, p)",
    "1.2 !Resembles(b, High, o) ^ o != Unknown => !Label(b, o)",
    "1.7 Recognised(b, p) => Label(b, p) v Label(b, Unknown)",
    "0.8 InZone(b, z) ^ z != Hall ^ Label(b, Unknown)",
    "0.6 InZone(b, Porch) <=> Label(b, Unknown)",
    "1.4 Near(a, b) ^ Recognised(a, p) => Label(b, p)",
    "1.4 Near(a, c) ^ Near(b, c) ^ Recognised(a, p) => Label(b, p)",
    "InZone(b, Hall) => !Label(b, Unknown).",
    "0.5 Label(b, p) ^ Label(b, q) ^ Recognised(b, p)",
]
TWO_BLOBS = [
    "Near(a, b) ^ o != Unknown => !Label(a, o) v !Label(b, o).",
    "3 Near(a, b) ^ o != Unknown => !Label(a, o) v !Label(b, o)",
    "-2 Near(a, b) ^ Label(a, o) ^ Label(b, o)",
    "Near(a, b) ^ Label(a, o) => Label(b, o).",
    "2 Near(a, b) ^ Label(a, o) => Label(b, o)",
    "2 Near(a, b) ^ Label(b, o) ^ o != Unknown => Label(a, o)",
    "1 Near(a, b) => (Label(a, o) <=> Label(b, o))",
    "1.5 Near(a, b) ^ Label(a, Unknown) => Label(b, Unknown)",
    "1 Near(a, b) ^ Label(a, +o) => Label(b, +o)\n 2.5 o = Unknown",
    "0.3 Near(a, b) ^ Label(a, +p) => Label(b, +q)\n 1.5 p = Unknown ^ q != p",
    "-1 Near(a, b) ^ Label(a, p) ^ Label(b, q) ^ p != q",
    "2 Near(a, b) ^ Recognised(b, p) ^ Label(a, Unknown) => Label(b, p)",
    "2 Near(a, b) ^ InZone(a, z) ^ InZone(b, z) ^ Label(a, o) => Label(b, o)",
    "2 Near(a, b) ^ !InZone(b, Hall) ^ Label(a, o) => Label(b, o)",
    "2 (Near(a, b) v Near(b, a)) ^ a != b ^ Label(a, o) => !Label(b, o)",
]


def world(seed, pairs):
    """Evidence about a tree of blobs, or, so that no weight is normalised, about pairs."""
    rng = random.Random(seed)
    evidence = {f"s{i}": [] for i in range(6)}
    for index, (blob, atoms) in enumerate(evidence.items()):
        atoms += [Atom("Resembles", (rng.choice(["High", "Low"]), p)) for p in rng.sample(PEOPLE, 2)]
        atoms += [Atom("Recognised", (rng.choice(PEOPLE),))][: rng.random() < 0.7]
        atoms += [Atom("InZone", (zone,)) for zone in ("Porch", "Hall", "Yard") if rng.random() < 0.5]
        if index % 2 if pairs else index:
            first, second = rng.sample([blob, f"s{index - 1 if pairs else rng.randrange(index)}"], 2)
            evidence[first].append(Atom("Near", (second,)))
    return evidence


def check(text, seed):
    evidence = world(seed, pairs=any(rule.pulls for rule in Rules.parse(text).rules))
    net = network(text, PEOPLE, evidence)
    for change in (lambda: None, lambda: net.label("s2", "bo"), lambda: net.label("s5", None, ["ada"])):
        change()
        np.testing.assert_allclose(marginals(net, evidence), exact_marginals(net.snapshot()), atol=1e-5)


@pytest.mark.parametrize("rule", ONE_BLOB + TWO_BLOBS)
def test_each_form_of_rule_is_exact_on_trees(rule):
    for seed in range(3):
        check(BASE + rule, seed)


def test_rules_on_one_pair_make_one_edge_and_no_loop():
    check(BASE + "\n".join(TWO_BLOBS[index] for index in (2, 4, 5, 7, 8, 9, 11)), seed=1)


atoms = st.sampled_from(
    [
        *("Label(a, o)", "Label(b, o)", "Label(b, p)", "Label(a, Unknown)", "Label(b, +o)"),
        *("InZone(a, Hall)", "InZone(b, Porch)", "Recognised(a, o)", "Resembles(b, High, p)"),
        *("o != Unknown", "o = p"),
    ]
)
formulas = st.recursive(
    atoms,
    lambda parts: (
        parts.map("!({})".format)
        | st.builds("({} {} {})".format, parts, st.sampled_from(["^", "v", "=>", "<=>"]), parts)
    ),
    max_leaves=5,
)


@settings(max_examples=150)
@given(formulas, st.sampled_from(["^", "=>"]), st.sampled_from([-1.5, 0.8]), st.integers(0, 9))
def test_any_accepted_formula_is_exact(formula, operator, weight, seed):
    text = f"{BASE}{weight} Near(a, b) {operator} {formula}"
    try:
        Rules.parse(text)
    except FovealError as error:
        assert str(error).startswith("rules:7: ")
    else:
        check(text, seed)
