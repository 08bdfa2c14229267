"""The rules language: what it accepts, and how it refuses."""

import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foveal.engine.errors import FovealError
from foveal.engine.markov import Atom, Rules
from tests.engine.markov.exact import marginals, network
from tests.support.ablation import predicates_of, rules_without

TEXT = """// A comment.
Label(blob, person!)
2 Label(b, Unknown)   /* another,
                         on two lines */
Resembles(b, +level, o) => Label(b, o)
    6.0 level = High
    +.5 level = Low
4 SimilarFace(a, b, +level) ^
    Label(a, o) => Label(b, o)
SameFrame(a, b) ^ o != Unknown => !Label(a, o) v !Label(b, o).
-1e0 InZone(b, "the café // porch") => Label(b, Unknown)
TimeOfDay(b, +t) => Label(b, +o)
"""
EVIDENCE = {
    "one": [Atom("Resembles", ("High", "ada")), Atom("InZone", ("the café // porch",))],
    "two": [Atom("Resembles", ("Low", "bo")), Atom("SimilarFace", ("one", "High"))],
    "three": [Atom("SameFrame", ("two",)), Atom("TimeOfDay", ("9",))],
}


def answers(text):
    return marginals(network(text, ["ada", "bo"], EVIDENCE), EVIDENCE)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("    ", "\t").replace(" ^ ", "^").replace(" => ", "\u00a0=>\u00a0").strip(),
    ],
)
def test_files_as_editors_save_them_mean_the_same(saved):
    assert np.array_equal(answers(saved), answers(TEXT))
    assert [(r.line, r.text) for r in Rules.parse(saved).rules] == [
        (r.line, r.text) for r in Rules.parse(TEXT).rules
    ]


def test_priors_go_to_their_constants():
    one = answers(TEXT.replace("4 Similar", "0 Similar").replace(".\n-1", "\n-1"))[0]
    np.testing.assert_allclose(one, np.exp([1, 6, 0]) / np.exp([1, 6, 0]).sum(), atol=1e-6)


def test_a_variable_may_be_called_v():
    assert predicates_of(Rules.parse("1 A(b, v) ^ v != X => Label(b, Unknown) v B(b, v)")) == {"A": 2, "B": 2}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1 A(b) => B(b)", "one or two Label atoms, and this has 0"),
        ("1 N(a, b) ^ N(b, c) ^ Label(a, o) ^ Label(b, o) => Label(c, o)", "this has 3"),
        ("1 Label(a, o) => Label(b, o)", "has to link the blobs a and b"),
        ("1 Z(a, z) ^ Z(b, z) ^ Label(a, o) => Label(b, o)", "has to link the blobs"),
        ("1 !N(a, b) ^ Label(a, o) => Label(b, o)", "has to link the blobs"),
        ("1 !Wears(b, colour) => Label(b, Unknown)", "variable colour has to appear"),
        ("1 A(b) ^ z = X => Label(b, Unknown)", "variable z has to appear"),
        ("1 Label(b, o) v !Label(b, o)", "equally true"),
        ("1 EXIST o Label(b, o)", "quantifiers"),
        ("1 A(b) => Label(b, Ada)", "name nobody but Unknown"),
        ("1 A(b) ^ o != Ada => Label(b, o)", "name nobody but Unknown"),
        ("1 Label(B, Unknown)", "a blob is a variable"),
        ("1 Label(b, b)", "both a blob and a person"),
        ("1 Label(+b, Unknown)", "cannot take a +"),
        ("1 A(b, +X) => Label(b, Unknown)", "+ goes before a variable"),
        ("1 Label(b)", "Label takes 2 arguments, not 1"),
        ("1 InZone(b) => Label(b, Unknown)", "InZone takes 2 arguments"),
        ("InZone(blob, zone!)", "only the declaration of Label"),
        ("3 InZone(b,+z)=>Label(b,+o)", "already on line 2"),
        ("1 Label(b, Unknown).", "a weight or a full stop"),
        ("21 Label(b, Unknown)", "within ±20"),
        ("1e999 Label(b, Unknown)", "within ±20"),
        ("1,5 Label(b, Unknown)", "expected a name, found ','"),
        ("NaN Label(b, Unknown)", "after 'NaN'"),
        ("1 A(b) => B(b) => Label(b, Unknown)", "needs brackets"),
        ("1 A(b) & B(b) => Label(b, Unknown)", "unexpected character '&'"),
        ("1 A(b) Label(b, Unknown)", "expected an operator"),
        ("1 A(b, “x”) => Label(b, Unknown)", "unexpected character '“'"),
        ('1 A(b, "x) => Label(b, Unknown)', "never closed"),
        ("/* 1 Label(b, Unknown)", "never closed"),
        ("1 Label(b, Unknown", "expected ')', found the end of the line"),
        ("1 A(b) =>", "expected a name"),
        ("2 z = porch", 'write "porch"'),
        ("z = Porch", "give a weight"),
        ("1 " + "(" * 5000, "nest at most"),
        ("1 " + "!" * 5000, "nest at most"),
        ("1 " + "A(b) ^ " * 5000, "at most 400"),
        ("1 " + "".join(f"A{n}(b) ^ " for n in range(7)) + "Label(b, Unknown)", "at most 6 evidence atoms"),
    ],
    ids=lambda value: value[:30],
)
def test_an_unsupported_rule_is_refused_with_its_line(line, cause):
    with pytest.raises(FovealError, match=r"^my\.rules:3: [^\n]*$") as refusal:
        Rules.parse(f"\r\nInZone(b, +z) => Label(b, +o)\r\n{line}\r\n", "my.rules")
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" " * 200_001, "200,000 characters"),
        ("".join(f"1 A{n}(b) => Label(b, Unknown)\n" for n in range(201)), ":201: .* 200 rules"),
        ("A(b, +x) => Label(b, Unknown)\n" + "1 x = X\n" * 201, ":202: .* 200 priors"),
        ("/* " * 60_000, "never closed"),
        ("1" * 150_000 + "x", "expected"),
        (
            "".join(
                f"1 A{n}(b) v B(b) v C(b) v D(b) v E(b) v F(b) => Label(b, Unknown)\n" for n in range(99)
            ),
            "ways",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_files_past_the_limits_are_refused_without_much_work(text, cause):
    start = time.process_time()
    with pytest.raises(FovealError, match=cause):
        Rules.parse(text)
    assert time.process_time() - start < 5


def test_evidence_that_nobody_supplies_is_refused():
    rules = Rules.parse("\n1 InZon(b, z) => Label(b, Unknown)", "my.rules")
    rules.check_evidence({"InZon": 2})
    with pytest.raises(FovealError, match=r"my\.rules:2: there is no InZon; the evidence is InZone"):
        rules.check_evidence({"InZone": 2})
    with pytest.raises(FovealError, match=r"my\.rules:2: InZon takes 3"):
        rules.check_evidence({"InZon": 3})


def test_without_drops_only_the_rules_that_read_a_predicate():
    fewer = rules_without(Rules.parse(TEXT), "InZone")
    assert np.array_equal(answers(fewer.text), answers(TEXT.replace("-1e0", "// ")))
    assert list(predicates_of(fewer)) == ["Resembles", "SimilarFace", "SameFrame", "TimeOfDay"]


pieces = st.sampled_from([*'()!^v,+=."\n abo', "=>", "!=", "Label", "Unknown", "level", "-3", "/*", ""])
edits = st.tuples(st.integers(0, len(TEXT)), st.integers(0, 6), pieces | st.text(max_size=2))


@settings(max_examples=400)
@given(st.lists(edits, min_size=1, max_size=3))
def test_a_damaged_file_is_refused_in_one_line_or_works(changes):
    text = TEXT
    for start, length, piece in changes:
        text = text[:start] + piece + text[start + length :]
    try:
        Rules.parse(text)
    except FovealError as error:
        assert len(str(error).splitlines()) == 1
    else:
        np.testing.assert_allclose(answers(text).sum(axis=1), 1)
