import pickle
from random import Random

import pytest

from foveal.engine.errors import FovealError
from foveal.engine.logic import Example, Theory, builtin_theory, learn_concept
from tests.engine.logic.figures import box, disc, examples, extended, roof
from tests.support import learning_scenes as scenes
from tests.support.learning_concepts import sorted_scenes
from tests.support.learning_scenes import scene


def accuracy(learned, yes, no):
    named = [learned.concept in learned.theory.classify(shapes).concepts for shapes in yes + no]
    return (sum(named[: len(yes)]) + named[len(yes) :].count(False)) / len(named)


def polygons(name, count, seed=0):
    random, make = Random(seed), scenes.polygon_task(name)
    return ([make(random, label) for _ in range(count)] for label in (True, False))


@pytest.mark.parametrize(("name", "sides"), scenes.SIDES.items())
def test_one_positive_and_three_negatives_are_enough(name, sides):
    yes, no = polygons(name, 3)
    assert learn_concept(name, examples(yes[:1]), examples(no)).rules == f"{name}(A) :- sides(A, {sides}).\n"


def test_a_learned_regular_does_not_take_in_rectangles():
    learned = learn_concept("regular", *map(examples, polygons("regular", 16)))
    assert accuracy(learned, [scene([box(0, 0, 50, 50)])], [scene([box(0, 0, 90, 50)])]) == 1


@pytest.mark.parametrize("name", ["pentagon", "regular", "right_triangle"])
def test_wrong_labels_are_borne_and_named(name):
    yes, no = polygons(name, 32)
    given = examples(yes[3:]) + examples(no[:3], "slip"), examples(no[3:]) + examples(yes[:3], "slip")
    learned = learn_concept(name, *given, Theory.parse("triangle(A) :- sides(A, 3)."))
    assert accuracy(learned, *polygons(name, 100, seed=1)) >= 0.97
    assert learned.wrong == ["slip0", "slip1", "slip2"] * 2
    assert learned.accuracy == 58 / 64
    assert "slip2" in learned.notes[0]


@pytest.mark.parametrize(
    ("make", "misses"), [(scenes.warning_sign, scenes.WARNING_MISSES), (scenes.house, scenes.HOUSE_MISSES)]
)
def test_a_concept_of_two_shapes_among_others(make, misses):
    random = Random(5)
    yes = [make(random, None) for _ in range(65)]
    no = [make(random, misses[index % len(misses)]) for index in range(70)]
    learned = learn_concept("sign", examples(yes[:5]), examples(no[:10]), builtin_theory(), seconds=200)
    assert accuracy(learned, yes[5:], no[10:]) >= 0.95


def row_of_shapes(random):
    makers = (
        lambda x, **k: disc(x + 25, 25, 25, **k),
        lambda x, **k: box(x, 0, 50, 50, **k),
        lambda x, **k: roof(x, 0, 50, 60, **k),
    )
    count = random.randint(1, 5)
    return scene(
        [random.choice(makers)(100 * i, colour=random.choice(("red", "blue", "green"))) for i in range(count)]
    )


@pytest.mark.parametrize(
    "rule",
    [
        "goal :- aggregate_all(count, circle(_), 2).",
        "goal :- aggregate_all(count, shape(_), N), N >= 4.",
        "goal :- \\+ colour(_, red).",
        "goal :- forall(shape(A), same_shape(A, _)).",
        "goal(A) :- circle(A), colour(A, red).  goal(A) :- square(A), colour(A, blue).",
    ],
)
def test_counts_negations_and_alternatives(rule):
    random, truth, sorted_out = Random(0), extended(rule), ([], [])
    for _ in range(700):
        shapes = row_of_shapes(random)
        sorted_out["goal" not in truth.classify(shapes).concepts].append(shapes)
    yes, no = sorted_out
    learned = learn_concept("goal", examples(yes[:40]), examples(no[:40]), builtin_theory(), seconds=200)
    assert accuracy(learned, yes[40:], no[40:]) == 1


@pytest.mark.parametrize(
    "goals",
    ["colour(A, blue), size(A, X), X > 85", "( circle(A), colour(A, red) ; square(A), colour(A, blue) )"],
)
def test_pictures_that_nobody_chose(goals):
    yes, no = sorted_scenes(goals, 60, Random(0))
    learned = learn_concept("it", examples(yes[:15]), examples(no[:15]), builtin_theory(), seconds=200)
    assert accuracy(learned, yes[15:], no[15:]) >= 0.9


def test_a_rare_alternative_is_found_though_the_first_sample_lacks_it():
    yes = [scene([disc(0, 0, 9, colour="red")])] * 400 + [scene([roof(0, 0, 9, 9, colour="blue")])] * 4
    no = [scene([disc(0, 0, 9, colour="blue")]), scene([box(0, 0, 9, 9, colour="green")])] * 200
    assert learn_concept("it", examples(yes), examples(no), builtin_theory(), seconds=200).accuracy == 1


def test_a_clicked_shape_is_the_one_that_the_rule_names():
    shapes = scene(
        [
            box(0, 0, 99, 99, colour="red"),
            box(30, 30, 30, 30, colour="red"),
            box(200, 0, 30, 30, colour="red"),
        ]
    )
    yes, no = (
        [Example("a", shapes, "shape1")],
        [Example("b", shapes, "shape0"), Example("c", shapes, "shape2")],
    )
    learned = learn_concept("core", yes, no)
    assert learned.theory.classify(shapes).by_shape == {"shape0": [], "shape1": ["core"], "shape2": []}
    assert not [note for note in learned.notes if "contradict" in note]


def test_a_name_that_exists_is_hidden_then_replaced():
    background = extended("% Mine.\nwedge(A) :- triangle(A).\n")
    learned = learn_concept("Triangle", *map(examples, polygons("triangle", 8)), background)
    assert learned.theory.text == background.text
    learned = learn_concept("triangle", *map(examples, polygons("pentagon", 8)), background)
    assert learned.theory.text == background.text.replace("sides(A, 3)", "pentagon(A)")


def test_a_name_is_kept_as_typed_and_the_result_can_leave_a_worker_process():
    name = "l'été +#/ 看板"
    learned = pickle.loads(pickle.dumps(learn_concept(f" {name} ", *map(examples, polygons("hexagon", 4)))))
    assert Theory.parse(learned.theory.text).concepts == [name]


def test_contradictions_and_empty_pictures_are_named_and_count_against_accuracy():
    yes, no = polygons("triangle", 9)
    learned = learn_concept(
        "triangle",
        [*examples(yes, "yes"), Example("blank", scene([]))],
        [*examples(no, "no"), Example("copy", yes[4])],
    )
    assert learned.rules == "triangle(A) :- sides(A, 3).\n"
    assert (learned.wrong, learned.accuracy) == (["blank", "copy"], 0.9)
    assert learned.notes[0] == "No whole shape was found in blank."
    assert "yes4 and copy" in learned.notes[1]


def test_a_concept_beyond_the_primitives_is_admitted():
    pictures, _ = polygons("pentagon", 60)
    learned = learn_concept("lucky", examples(pictures[:30]), examples(pictures[30:], "other"))
    assert learned.accuracy == accuracy(learned, pictures[:30], pictures[30:]) < 0.8
    assert "unable to express" in learned.notes[0]


def test_thousands_of_examples_set_the_threshold_though_the_search_sees_a_sample():
    yes = [scene([box(0, 0, 30 + n / 100, 30 + n / 100)]) for n in range(2500)]
    no = [scene([box(0, 0, 57 + n / 100, 57 + n / 100)]) for n in range(2500)]
    assert learn_concept("small", examples(yes), examples(no)).rules == "small(A) :- size(A, X), X =< 56.\n"


@pytest.mark.parametrize(
    ("name", "yes", "message"),
    [
        ("", [disc(0, 0, 9)], "name must be"),
        ("a\0b", [disc(0, 0, 9)], "name must be"),
        ("is_convex", [disc(0, 0, 9)], "primitive"),
        ("dot", [], "No whole shape was found in any example of dot: picture0"),
    ],
)
def test_what_cannot_be_learned_is_refused(name, yes, message):
    with pytest.raises(FovealError, match=message):
        learn_concept(name, examples([scene(yes)]), examples([scene([box(0, 0, 9, 9)])]))
