import pickle
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foveal.engine.errors import FovealError
from foveal.engine.logic import Theory, builtin_theory
from foveal.engine.logic.outlines import placed, regular
from foveal.engine.logic.parser import parse
from foveal.engine.logic.rebuild import learn_builtin
from foveal.engine.logic.terms import show_clause
from foveal.engine.shapes.values import Ellipse, Polygon
from tests.engine.logic.figures import box, disc, extended, holds, polygon, roof
from tests.support.learning_scenes import scene

SQUARE = scene([box(0, 0, 50, 50, colour="red")])


@pytest.mark.parametrize(
    ("shape", "names"),
    [
        (box(0, 0, 50, 50), {"quadrilateral", "regular", "rectangle", "square"}),
        (box(0, 0, 60, 50), {"quadrilateral", "rectangle"}),
        (polygon((0, 0), (50, 0), (80, 40), (30, 40)), {"quadrilateral"}),
        (polygon((0, 0), (80, 0), (80, 30)), {"triangle", "right_triangle"}),
        (polygon((0, 0), (80, 0), (85, 30)), {"triangle"}),
        (Polygon(placed(regular(3), (90, 90), 40, 17)), {"triangle", "regular"}),
        (Polygon(placed(regular(5, 1.4), (90, 90), 40, 17)), {"pentagon"}),
        (Polygon(placed(regular(6), (90, 90), 40, 17)[::-1]), {"hexagon", "regular"}),
        (Polygon(placed(regular(8), (90, 90), 400, 5)), {"octagon", "regular"}),
        (disc(50, 50, 20), {"circle"}),
        (Ellipse((50, 50), (30, 20), 10), set()),
        (box(0, 0, 50, 50, cut=True), set()),
    ],
)
def test_the_built_in_theory_names_shapes(shape, names):
    verdict = builtin_theory().classify(scene([shape]))
    assert set(verdict.concepts) == set(verdict.by_shape[shape.id]) == names


def test_the_built_in_theory_is_what_the_learner_writes():
    assert learn_builtin().text == builtin_theory().text


def test_naming_shapes_loads_neither_the_learner_nor_opencv():
    script = "import sys, foveal.engine.logic as logic; logic.builtin_theory(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "foveal.engine.logic.machine" in loaded
    assert not [name for name in loaded.split() if name == "cv2" or "learner" in name]


def test_a_concept_without_arguments_is_about_the_picture_and_helpers_are_not_concepts():
    theory = Theory.parse("""
        warm(red).  warm(orange).
        big(X) :- X > 40.
        hot(S) :- colour(S, C), warm(C), size(S, X), big(X).
        pair :- aggregate_all(count, shape(_), 2).
    """)
    verdict = theory.classify(scene([box(0, 0, 50, 50, colour="red"), disc(99, 99, 9, colour="red")]))
    assert theory.concepts == verdict.concepts == ["hot", "pair"]
    assert verdict.by_shape == {"shape0": ["hot"], "shape1": []}


@pytest.mark.parametrize(
    ("body", "shapes"),
    [
        ("angles(_, [90.0 | _]), side_lengths(_, L), member(80.0, L), length(L, 4)", [box(0, 0, 80, 20)]),
        ("angles(S, L), deviation_within(L, 0.1), \\+ regular(S)", [box(0, 0, 80, 20)]),
        ("proportion(_, X), near(X, 4, 0.001), size(_, 40.0), centre(_, 40.0, 10.0)", [box(0, 0, 80, 20)]),
        ("proportion(_, X), near(X, 1.5, 0.001), tilt(_, 10.0)", [Ellipse((0, 0), (30, 20), 170)]),
        ("parallel_pairs(S, 1), equal_pairs(S, 1)", [polygon((20, 0), (60, 0), (80, 50), (0, 50))]),
        (
            "dents(S, 1), \\+ is_convex(S), angle(S, X), X > 180",
            [polygon((0, 0), (90, 50), (0, 99), (30, 50))],
        ),
        ("sides(S, 4), merges_to(S, 3, X), X < 0.01", [polygon((0, 0), (50, -2), (99, 0), (50, 80))]),
        ("merges_to(_, 3, X), X > 0.4", [box(0, 0, 50, 50)]),
        ("balance(_, X), near(X, 0.333, 0.01)", [roof(0, 0, 60, 60)]),
        ("in_zone(S, 'front door'), is_outline(S)", [disc(0, 0, 9, zones=("front door",), stroke=True)]),
        (
            "inside(A, B), circle(A), contains(B, A), \\+ touching(A, B)",
            [box(0, 0, 99, 99), disc(40, 40, 30)],
        ),
        ("touching(_, _), \\+ inside(_, _)", [box(0, 0, 99, 99), disc(95, 40, 30)]),
        ("touching(_, _)", [box(0, 45, 200, 10), box(95, -50, 10, 200)]),
        (
            "on(A, B), triangle(A), supports(B, A), \\+ beside(A, B)",
            [box(0, 40, 50, 50), roof(-5, 0, 60, 39)],
        ),
        ("over(A, B), under(B, A), close_to(A, B), \\+ on(A, B)", [box(0, 50, 50, 50), roof(0, 0, 50, 40)]),
        (
            "above(A, B), below(B, A), \\+ over(A, B), \\+ close_to(A, B)",
            [box(0, 0, 20, 20), disc(99, 99, 9)],
        ),
        ("beside(A, B), left_of(A, B), right_of(B, A), larger(A, B)", [box(0, 0, 50, 50), disc(99, 20, 9)]),
        ("same_shape(A, B), \\+ same_colour(A, B)", [box(0, 0, 9, 9, colour="red"), box(50, 0, 30, 9)]),
        ("\\+ same_shape(_, _), \\+ other(_, _)", [disc(0, 0, 9), disc(50, 0, 9, cut=True)]),
        ("size(_, 0.0), irregularity(_, X), X >= 0, proportion(_, _)", [polygon((1, 1), (1, 1), (1, 1))]),
    ],
)
def test_primitives(body, shapes):
    assert holds(body, *shapes)
    assert not holds(f"\\+ ({body})", *shapes)


def test_a_shape_in_the_hollow_of_another_is_not_inside_it():
    cup = polygon((0, 0), (20, 0), (20, 80), (80, 80), (80, 0), (100, 0), (100, 100), (0, 100))
    assert not holds("inside(_, _)", cup, disc(50, 40, 12))


def test_recursion_over_shapes_and_lists():
    theory = extended("""
        depth(S, 0) :- \\+ contains(S, _).
        depth(S, N) :- contains(S, T), depth(T, M), N is M + 1.
        target(S) :- depth(S, 2).
        total([], 0).
        total([X | Xs], T) :- total(Xs, U), T is U + X.
        closed(S) :- angles(S, L), total(L, T), near(T, 360, 0.001).
    """)
    verdict = theory.classify(scene([box(0, 0, 99, 99), disc(50, 50, 40), disc(50, 50, 10)]))
    assert {"target", "closed"} <= set(verdict.by_shape["shape0"])
    assert verdict.by_shape["shape1"] == ["circle"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a(S) :- shape(S).\n\nb(S) :- sides(S, 3)\nc(S) :- a(S).", "line 4: syntax error"),
        ("% note\na(S) :- shape(S)\n\n", "line 2: syntax error.*end of the text"),
        ("\na(S) :- color(S, red).", "line 2: unknown predicate color/2 .the nearest is colour/2"),
        (
            "a(S) :- triangle(S).",
            "unknown predicate triangle/1; .* replaces the built-in .* copy of .*builtin.pl",
        ),
        ("\na(Box) :- contains(Box, Dot), sides(Dott, 3).", "line 2: Dot is used only once .is it Dott"),
        ("a(S) :- sides(T, 3), is_convex(T).", "S is used only once .the rule tests nothing"),
        ("a(S) :- colour(S, Red).", "Red is used only once .for the colour, write red"),
        ("a(S) :- sides(S, three).", "sides/2 measures a shape, and never gives 'three'"),
        ("a(S) :- shape(S), not(colour(S, red)).", r"write it as \\\+"),
        ("a(S) :- sides(S).", "unknown predicate sides/1"),
        ("a(S) :- size(S, X), X <= 3.", "writes <= as =<"),
        ("a(S) :- shape(S), !.", "cut"),
        ('a(S) :- colour(S, "red").', "single quotes"),
        ("a(S) :- colour(S, ‘red’).", "single quotes"),
        ("Big(S) :- shape(S).", "lower case"),
        ("a(S) :- X > 3, size(S, X).", "line 1: X is used before it has a value"),
        ("a(S) :- S \\= T, shape(T).", "T is used before"),
        ("a(S) :- (size(S, X) ; shape(S)), tilt(S, X).", "only one side"),
        ("a(S) :- size(S, X), X > cos(3).", "not arithmetic"),
        ("a(S) :- colour(S, f(x)).", "cannot be an argument"),
        ("sides(S, 3) :- shape(S).", "built in"),
        (":- initialization(shell(ls)).", "directives"),
        ("a :- shell(ls).", "unknown predicate shell/1"),
        ("a(S) :- shape(S). /* open", "comment is not closed"),
        ("\n\na(S) :- b(S).\nb(S) :- a(S), shape(S).", "line [34]: ./1 calls itself.*runaway"),
        ("% Foveal theory, format 2.\n", "newer Foveal"),
        ("a :- X is " + "1 + " * 5000 + "1.", "nested more than 50"),
        ("a :- 1 < 1e999.", "too large"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_theory_is_refused_in_one_line(text, message):
    with pytest.raises(FovealError, match=f"^mine.pl.*{message}") as caught:
        Theory.parse(text, "mine.pl")
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\na(S) :- shape(S), a(S).", "line 2: a/1 calls itself with the same arguments"),
        ("a :- up(0, _).\nup(N, L) :- M is N + 1, up(M, L).", "line 2: up/2 goes over 200 calls deep"),
        ("a :- L = [1, 2, 3, 4, 5, 6, 7, 8, 9], " + "member(_, L), " * 20 + "fail.", "line 1: .*limit of"),
        ("a :- " + "(true ; true), " * 45 + "fail.", "line 1: .*limit of"),
        ("a :- up(2, _).\nup(N, L) :- M is N * N, up(M, L).", "line 2: a number grew too large"),
        ("a :- up([], _).\nup(L, X) :- up([L, L], X).", "line 2: a list may hold"),
        ("a(S) :- dents(S, N), 1 / N > 0.", "line 1: .*by zero"),
        ("a(S) :- colour(S, C), C > 3.", "line 1: red is not a number"),
    ],
    ids=lambda value: value[:30],
)
def test_a_theory_that_goes_wrong_on_a_picture_names_its_line(text, message):
    theory = Theory.parse(text, "mine.pl")
    with pytest.raises(FovealError, match=f"^mine.pl, {message}"):
        theory.classify(SQUARE)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    text = builtin_theory().text + "'côté rouge'(S) :- colour(S, red).  % last line, with no end"
    path = tmp_path / "theory.pl"
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert Theory.load(path).text == Theory.parse(path.read_bytes().decode()).text == text
    assert "côté rouge" in Theory.load(path).classify(SQUARE).concepts
    for encoding in ("utf-16", "utf-16-be"):
        path.write_text(builtin_theory().text, encoding=encoding)
        with pytest.raises(FovealError, match="not UTF-8"):
            Theory.load(path)
    path.write_text("\n")
    with pytest.raises(FovealError, match="is empty"):
        Theory.load(path)


def test_a_name_reads_the_same_with_its_accents_apart():
    assert Theory.parse("carre\u0301(S) :- sides(S, 4).").concepts == ["carré"]


def test_many_concepts_on_a_busy_picture_are_within_the_limit_of_work():
    row = scene([box(0, 20 * n, 9, 9, colour="red") for n in range(400)])
    theory = Theory.parse("".join(f"c{n}(A) :- above(A, B), colour(B, red).\n" for n in range(300)))
    assert len(theory.classify(row).concepts) == 300


def test_a_theory_can_be_sent_to_a_worker_process():
    copy = pickle.loads(pickle.dumps(builtin_theory()))
    assert copy.classify(SQUARE) == builtin_theory().classify(SQUARE)


PIECES = st.sampled_from(
    [
        *"()[]|,;.'%#_-+*/<= \n\\",
        *(
            "a",
            "b(S)",
            "S",
            "X",
            "L",
            "3",
            "0",
            "0.5",
            "[]",
            "red",
            ":-",
            "->",
            "\\+",
            "\\=",
            " is ",
            " mod ",
        ),
        *("shape(S)", "size(S, X)", "angles(S, L)", "member(X, L)", "forall(", "findall(", "aggregate_all("),
        *("count", "max(X)", "bag(S)", "near(", "length(", "sqrt(", "other(S, X)", "'[|]'", "','", "é", "²"),
    ]
)
VALID = [
    *builtin_theory().text.splitlines()[3:],
    "b(S) :- angles(S, [X | L]), ( X > 3 -> member(Y, L), Y =:= X ; \\+ other(S, _) ).",
    "a :- aggregate_all(max(X), size(_, X), M), findall(S, shape(S), L), length(L, N), N is M / 2.",
    "a :- forall(shape(S), (colour(S, C), C \\= red)).",
]


@st.composite
def damaged(draw):
    text = "\n".join(VALID[:2] + draw(st.lists(st.sampled_from(VALID), min_size=1, max_size=2)))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(60, max(len(text), 60)))
        text = text[:start] + draw(PIECES) + text[start + draw(st.integers(0, 4)) :]
    return text


@settings(max_examples=800)
@given(
    st.text(max_size=30) | st.lists(PIECES, max_size=14).map(lambda p: "a :- " + "".join(p) + ".") | damaged()
)
def test_any_text_is_a_theory_or_a_clear_error(text):
    try:
        theory = Theory.parse(text)
        for concept in theory.classify(SQUARE).concepts + theory.concepts:
            assert theory.why(SQUARE, concept)
            assert theory.in_words(concept)
    except FovealError as error:
        assert len(str(error).splitlines()) == 1
    else:
        written = [show_clause(clause) for clause in theory.clauses]
        assert [show_clause(clause) for clause in parse("\n".join(written), "again")] == written


def test_a_variable_used_once_means_anything_as_in_any_prolog():
    theory = extended("both :- triangle(Shape1), square(Shape2).  cornered(S) :- sides(S, N).")
    assert {"both", "cornered"} <= set(
        theory.classify(scene([roof(0, 0, 40, 30), box(90, 0, 40, 40)])).concepts
    )
