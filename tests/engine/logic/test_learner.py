"""The learner on tasks that have nothing to do with shapes."""

from itertools import count, pairwise, permutations
from random import Random
from types import SimpleNamespace

import pytest

from foveal.engine.errors import FovealError
from foveal.engine.logic import learn
from foveal.engine.logic.learner import task

MOTHERS = {"amy": "ann", "andy": "ann", "mia": "amy", "gus": "liz", "zoe": "mia", "kit": "zoe"}
FATHERS = {"amy": "sam", "andy": "sam", "mia": "gus", "bob": "andy", "pat": "bob"}
FAMILY = "".join(
    f"{name}({parent}, {child}).\n"
    for name, table in (("mother", MOTHERS), ("father", FATHERS))
    for child, parent in table.items()
)
PEOPLE = sorted({*MOTHERS, *MOTHERS.values(), *FATHERS, *FATHERS.values()})
PARENTS = {(parent, child) for table in (MOTHERS, FATHERS) for child, parent in table.items()}


def joined(first, second):
    return {(a, d) for a, b in first for c, d in second if b == c}


def ancestors():
    found = set(PARENTS)
    for _ in PEOPLE:
        found |= joined(PARENTS, found)
    return found


def facts(name, pairs):
    return [f"{name}({a}, {b})" for a, b in sorted(pairs)]


def proved(hypothesis, name):
    return {(a, b) for a, b in permutations(PEOPLE, 2) if hypothesis.holds(f"{name}({a}, {b})")}


def test_grandparent_invents_parent():
    yes = [("ann", "mia"), ("sam", "mia"), ("ann", "bob"), ("sam", "bob"), ("liz", "mia")]
    found = learn(FAMILY, facts("grandparent", yes), ["grandparent(amy, mia)."], seconds=100)
    assert found.text == (
        "grandparent(A, B) :- grandparent_1(A, C), grandparent_1(C, B).\n"
        "grandparent_1(A, B) :- mother(A, B).\n"
        "grandparent_1(A, B) :- father(A, B).\n"
    )
    assert proved(found, "grandparent") == joined(PARENTS, PARENTS)


def test_ancestor_is_recursive_and_reaches_further_than_its_examples():
    yes = [("ann", "amy"), ("sam", "amy"), ("ann", "mia"), ("sam", "zoe"), ("ann", "pat"), ("liz", "zoe")]
    no = [("amy", "ann"), ("amy", "andy"), ("liz", "amy"), ("zoe", "sam"), ("ann", "sam")]
    found = learn(FAMILY, facts("ancestor", yes), facts("ancestor", no), seconds=100)
    assert proved(found, "ancestor") == ancestors()


def test_recursion_is_learned_despite_a_wrong_label():
    background = "\n".join(facts("parent", PARENTS)).replace(")", ").")
    no = Random(0).sample(sorted(set(permutations(PEOPLE, 2)) - ancestors()), 30)
    found = learn(background, facts("ancestor", ancestors() | {no.pop()}), facts("ancestor", no), seconds=100)
    assert proved(found, "ancestor") == ancestors()
    assert len(found.wrong) == 1


def test_mutual_recursion_from_the_users_own_metarules():
    background = "zero(0).\n" + "".join(f"follows({b}, {a}).\n" for a, b in pairwise(range(30)))
    found = learn(
        background,
        [f"even({n})" for n in (10, 6, 4, 0)],
        [f"even({n})" for n in (1, 3, 7)],
        metarules="P(A) :- Q(A).  P(A) :- Q(A, B), R(B).",
        seconds=100,
    )
    assert [n for n in range(30) if found.holds(f"even({n})")] == list(range(0, 30, 2))


def test_a_number_is_the_middle_of_the_interval_that_fits_and_a_name_is_learned_with_it():
    people = {
        "a": (12, "uk"),
        "b": (16, "uk"),
        "c": (20, "uk"),
        "d": (45, "uk"),
        "e": (50, "fr"),
        "f": (30, "uk"),
    }
    background = "".join(f"age({p}, {age}). lives({p}, {land}).\n" for p, (age, land) in people.items())
    metarules = "P(A) :- Q(A, #C), R(A).  P(A) :- Q(A, X), X >= #C, R(A)."
    found = learn(
        background, [f"votes({p})" for p in "cdf"], [f"votes({p})" for p in "abe"], metarules=metarules
    )
    assert found.text == "votes(A) :- lives(A, uk), age(A, X), X >= 18.\n"


def test_rules_in_the_background_are_used():
    background = FAMILY + "parent(A, B) :- mother(A, B) ; father(A, B)."
    found = learn(background, facts("child", [(b, a) for a, b in PARENTS]), facts("child", PARENTS))
    assert found.text == "child(A, B) :- parent(B, A).\n"


def test_the_deadline_keeps_the_best_so_far_which_progress_has_shown(monkeypatch):
    looks = count()  # time goes by looks at the clock, so that a busy machine gets as far as an idle one
    monkeypatch.setattr(task, "time", SimpleNamespace(monotonic=lambda: next(looks) / 10_000))
    pairs = Random(0).sample(list(permutations(PEOPLE, 2)), 60)
    shown = []
    found = learn(
        FAMILY, facts("luck", pairs[:30]), facts("luck", pairs[30:]), seconds=2, progress=shown.append
    )
    assert found.timed_out
    assert found.accuracy == shown[-1].accuracy == 1 - len(found.wrong) / 60 < 1


@pytest.mark.parametrize(
    ("yes", "options", "message"),
    [
        ([], {}, "at least one"),
        (["p(Ann, amy)"], {}, "lower case"),
        (["p(ann, amy)", "q(ann)"], {}, "both p/2 and q/1"),
        (["mother(ann, amy)"], {}, "already defines"),
        (["p(ann, amy, mia)"], {}, "No metarule"),
        (["p(ann, amy)"], {"metarules": "\nP(A, B) :- uncle(A, B)."}, "line 2: unknown predicate uncle/2"),
        (["p(ann, amy)"], {"metarules": "P(A, A) :- Q(A)."}, "distinct variables"),
        (["p(ann, amy)"], {"seconds": float("nan")}, "more than 0"),
    ],
)
def test_a_bad_task_is_refused(yes, options, message):
    with pytest.raises(FovealError, match=message):
        learn(FAMILY, yes, **options)
