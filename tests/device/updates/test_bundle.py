"""Reading a bundle, testing it, and laying it over a camera's own configuration."""

import json
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foveal.device.config import Config, override
from foveal.device.labels.roster import Roster
from foveal.device.observation import Observation, record_of
from foveal.device.profile import configured_profile
from foveal.device.protocol.records import shapes_of
from foveal.device.protocol.signing import SigningKey, verified
from foveal.device.protocol.updates import Job, Order, decode_piece
from foveal.device.updates.bundle import MAX_BUNDLE_BYTES, Bundle, decode_bundle, parcel_of
from foveal.device.updates.installed import with_bundle
from foveal.device.updates.self_tests import run_self_tests, self_test_of
from foveal.device.updates.storage import BundleStorage
from foveal.engine.errors import FovealError
from foveal.engine.logic import Theory, builtin_theory
from foveal.engine.shapes.values import Ellipse, Polygon, Shapes

STORAGE = BundleStorage(Path("nowhere"), None)
SHAPES = Shapes(
    [Polygon(np.array([(0.0, 0), (50, 0), (50, 50), (0, 50)]), id="secret", colour="red")],
    [Ellipse((25, 25), (10, 10), 0)],
)
SCENE = shapes_of(record_of(Observation(SHAPES), Roster(), 0))
MASK = [[0, 0], [9, 0], [0, 9]]
BUNDLE = Bundle(
    1,
    7,
    builtin_theory().text,
    "1 SameFrame(a, b) ^ Label(a, p) => !Label(b, p)",
    {"shapes": {"min_size": 5}, "areas": {"zones": {"belt": MASK}, "masks": [MASK]}},
    (self_test_of(SCENE, builtin_theory()),),
    (parcel_of(b"model", "model.onnx"),),
)
OWN = configured_profile(Config())

values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=8)
    | st.sampled_from([0, -1, 1e6]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=6,
)


def install(data):
    bundle = decode_bundle(data)
    run_self_tests(bundle.examples, with_bundle(OWN, bundle, STORAGE).theory)


def places(value):
    """Each (container, key) in a JSON value."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [place for key in keys for place in [(value, key), *places(value[key])]]


def spoiled(data, choices):
    data = bytearray(data)
    for _ in range(choices.draw(st.integers(1, 3))):
        start = choices.draw(st.integers(0, len(data)))
        data[start : start + choices.draw(st.integers(0, 4))] = choices.draw(st.binary(max_size=4))
    return bytes(data)


def test_an_example_keeps_geometry_and_answers_but_no_id():
    data = msgspec.json.encode(BUNDLE)
    install(data)
    assert decode_bundle(data) == BUNDLE and b"secret" not in data
    assert "square" in BUNDLE.examples[0].shapes[0].concepts


def test_a_theory_that_answers_otherwise_fails_the_examples():
    strict = Theory.parse("box(X) :- sides(X, 4).")
    with pytest.raises(FovealError, match="example 1 fails here, on box"):
        run_self_tests([self_test_of(SCENE, strict)], Theory.parse("box(X) :- sides(X, 5)."))


def test_the_owners_privacy_and_hardware_choices_stand():
    table = {"faces": {"enabled": False, "front_end": "classic"}, "areas": {"masks": [MASK[::-1]]}}
    own = configured_profile(override(Config(), table | {"shapes": {"min_size": 50}}))
    sent = BUNDLE.settings | {"faces": {"enabled": True, "front_end": "neural"}}
    profile = with_bundle(own, Bundle(1, 1, settings=sent), STORAGE)
    assert (profile.faces.enabled, profile.faces.front_end, len(profile.areas.masks)) == (False, "classic", 2)
    assert (profile.shapes.min_size, list(profile.areas.zones), profile.theory) == (5, ["belt"], own.theory)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"format": 2, "novelty": []}', "format 2"),
        (b'{"format": 1, "number": 1, "script": ""}', "no key 'script'"),
        (b'{"format": 1, "number": 1, "settings": {"state": "/"}}', "cannot set 'state'"),
        (b'{"format": 1, "number": 1, "files": [{"name": "../x", "size": 1, "sha256": ""}]}', "name"),
        (b'{"format": 1, "number": 1, "settings": {"areas": ' + b'{"a":' * 100_000, "cannot be read"),
        (b" " * (MAX_BUNDLE_BYTES + 1), "over the limit"),
    ],
    ids=range(6),
)
def test_a_bad_bundle_is_refused_with_its_cause(data, cause):
    with pytest.raises(FovealError, match=cause):
        decode_bundle(data)


@settings(max_examples=400)
@given(st.data())
def test_any_value_anywhere_is_installed_or_refused_in_words(choices):
    table = json.loads(msgspec.json.encode(BUNDLE))
    for _ in range(choices.draw(st.integers(1, 3))):
        found = places(table)
        container, key = found[choices.draw(st.integers(0, len(found) - 1))]
        container[key] = choices.draw(values)
    try:
        install(json.dumps(table).encode())
    except FovealError as error:
        assert len(str(error)) > 10


@settings(max_examples=300)
@given(st.data())
def test_spoiled_bytes_raise_nothing_else_and_never_pass_for_another_order(choices):
    with suppress(FovealError):
        install(spoiled(msgspec.json.encode(BUNDLE), choices))
    with suppress(FovealError):
        decode_piece(choices.draw(st.binary()))
    key, order = SigningKey("11" * 32), Order("porch", "challenge", Job("job", BUNDLE.files[0]))
    with suppress(FovealError):
        assert verified(spoiled(key.sign(order), choices), key.public) == (order, key.public)
