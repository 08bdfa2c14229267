import pytest

from foveal.engine.errors import FovealError
from foveal.engine.logic import builtin_theory
from tests.engine.logic.figures import box, disc, extended, polygon, roof
from tests.support.learning_scenes import scene

HOUSE = "house(A) :- square(A), supports(A, B), triangle(B), colour(B, red).\n"


def test_a_proof_shows_the_measured_values():
    assert builtin_theory().why(scene([polygon((0, 0), (80, 0), (81, 40), colour="red")])) == [
        "s1 is the red polygon of 3 sides at (54, 13)",
        "triangle(s1) holds:",
        "  sides(s1, 3)",
        "right_triangle(s1) holds:",
        "  triangle(s1)",
        "    sides(s1, 3)",
        "  angle(s1, 91.43)",
        "  near(91.43, 90, 4.5)",
    ]


def test_a_named_concept_shows_the_test_that_failed():
    assert builtin_theory().why(scene([box(0, 0, 90, 30), roof(200, 0, 60, 60)]), "Square")[2:] == [
        "square(s1) does not hold:",
        "  quadrilateral(s1)",
        "    sides(s1, 4)",
        "  fails: regular(s1)",
        "    irregularity(s1, 0.5)",
        "    fails: 0.5 =< 0.066",
        "square(s2) does not hold:",
        "  fails: quadrilateral(s2)",
        "    fails: sides(s2, 4); found sides(s2, 3)",
    ]


@pytest.mark.parametrize(
    ("rule", "line"),
    [
        (HOUSE, "  fails: colour(s2, red); found colour(s2, blue)"),
        (
            "house :- aggregate_all(count, shape(_), 3).",
            "  fails: aggregate_all(count, shape(_), 3); found 2",
        ),
        ("house :- \\+ triangle(_).", "  fails: \\+ triangle(_); found triangle(s2)"),
        ("house :- forall(shape(A), square(A)).", "  fails: forall(shape(A), square(A)); found shape(s2)"),
        ("house(A) :- circle(A).\nhouse(A) :- inside(A, _).", "    fails: inside(s1, _)"),
    ],
)
def test_failures_say_what_was_found_instead(rule, line):
    shapes = scene([box(0, 40, 50, 50), roof(0, 0, 50, 40, colour="blue")])
    assert line in extended(rule).why(shapes, "house")


def test_an_empty_picture_and_an_unknown_concept_are_explained():
    assert builtin_theory().why(scene([disc(0, 0, 9, cut=True)]), "circle") == ["No whole shape was found."]
    with pytest.raises(FovealError, match=r"no concept 'hut'.*triangle"):
        builtin_theory().why(scene([]), "hut")


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        (HOUSE, "A is “square”, A has B on top of it, B is “triangle” and B is red."),
        ("house(A) :- angle(A, X), near(X, 90, 3).", "an angle of A, in degrees, is within 3 of 90."),
        ("house(A) :- \\+ colour(A, red).\nhouse(A) :- sides(A, 5).", "A is not red; or when A has 5 sides."),
        (
            "house :- aggregate_all(count, circle(_), N), N >= 2.",
            "the number of cases where something is “circle” is at least 2.",
        ),
    ],
)
def test_rules_in_words(rule, words):
    assert extended(rule).in_words("house").partition(" counts as “house” when ")[2] == words
