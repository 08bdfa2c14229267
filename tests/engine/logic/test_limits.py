"""Past each stated limit a theory is refused, within a cap on memory and CPU time."""

import cv2
import pytest

from foveal.engine.logic import Theory
from tests.engine.logic.figures import box
from tests.support.commands import capped
from tests.support.learning_scenes import picture, scene

SQUARE = scene([box(50, 50, 90, 90, colour="red")])
WORK = "limit of 10,000,000 steps"


def numbers(count):
    return f"numbers({list(range(count))}).\n"


def every_pattern():
    """One predicate, called with each of the 256 patterns of known arguments."""
    calls = (", ".join("1" if n >> place & 1 else "_" for place in range(8)) for n in range(256))
    wide = "wide(1, 1, 1, 1, 1, 1, 1, 1) :- " + ", ".join(["true"] * 99) + ".\n"
    return wide * 20 + "".join(f"a :- wide({args}).\n" for args in calls)


PAST = {
    "file": (lambda: "a.\n" * 10_000_000, "limit of 4 MB"),
    "characters": (lambda: "a.\n" * 333_334, "limit of 1,000,000 characters"),
    "compiled steps": (every_pattern, "limit of 200,000 steps"),
    "goals": (lambda: "a :- " + "true, " * 100 + "true.", "at most 100 goals"),
    "nesting": (lambda: "a :- " + "(" * 400_000 + "true" + ")" * 400_000 + ".", "nested more than 50"),
    "arguments": (lambda: "a(1, 2, 3, 4, 5, 6, 7, 8, 9).", "at most 8 arguments"),
    "digits": (lambda: "a :- 1 < " + "9" * 900_000 + ".", "too long"),
    "number": (lambda: "a :- up(2).\nup(N) :- M is N * N, up(M).", "a number grew too large"),
    "list": (lambda: numbers(10_001) + "a :- numbers(_).", "at most 10,000 items"),
    "depth": (lambda: "a :- up(0).\nup(N) :- " + "true, " * 98 + "M is N + 1, up(M).", "over 200 calls deep"),
    "work on choices": (lambda: "a :- " + "(true ; true), " * 45 + "fail.", WORK),
    "work on answers": (
        lambda: (
            numbers(999) + "n(X) :- numbers(L), member(X, L).\n"
            "p(X, Y, Z) :- n(X), n(Y), n(Z).\na :- p(_, _, _), fail."
        ),
        WORK,
    ),
    "work on calls": (
        lambda: (
            "p(N, _) :- N > 60.\np(N, X) :- M is N + 1, Y is 2 * X, Z is Y + 1, "
            "p(M, Y), p(M, Z).\na :- p(20, 0)."
        ),
        WORK,
    ),
    "work on lists": (
        lambda: (
            numbers(9999) + "p([X, Y | T]) :- numbers([_ | T]), member(X, T), member(Y, T).\na :- p(_), fail."
        ),
        WORK,
    ),
    "work on clauses": (
        lambda: (
            numbers(999)
            + "p(a, _) :- true.\n" * 5000
            + "a :- numbers(L), member(X, L), member(Y, L), p(X, Y)."
        ),
        WORK,
    ),
    "work on facts": (
        lambda: (
            numbers(999) + "p(a, b).\n" * 20_000 + "a :- numbers(L), member(_, L), member(Y, L), p(a, Y)."
        ),
        WORK,
    ),
}


@pytest.mark.parametrize("limit", PAST)
def test_a_theory_past_a_limit_is_refused_quickly(limit, tmp_path):
    text, message = PAST[limit]
    (tmp_path / "mine.pl").write_text(text())
    cv2.imwrite(str(tmp_path / "square.png"), picture(SQUARE))
    refusal = capped(
        "foveal", "look", tmp_path / "square.png", "--no-faces", "--theory", tmp_path / "mine.pl"
    )
    assert message in refusal
    assert "mine.pl" in refusal
    assert len(refusal.splitlines()) == 1


def test_a_theory_at_the_limits_runs():
    deep = "a :- numbers(_), up(1).\nup(199).\nup(N) :- " + "true, " * 98 + "M is N + 1, up(M).\n"
    theory = Theory.parse((numbers(10_000) + deep).ljust(1_000_000))
    assert "a" in theory.classify(SQUARE).concepts
