"""Naming, on simulated faces whose likeness to each other is known exactly."""

import pickle

import numpy as np
import pytest

from foveal.engine.errors import FovealError
from foveal.engine.faces import Example, builtin_rules, labelling, recogniser
from foveal.engine.faces.cues import clothes
from foveal.engine.faces.frontend import NO_COHORT
from foveal.engine.faces.looks import Look, to_memo
from foveal.engine.faces.sighting import Sighting
from foveal.engine.markov import Network, Rules, learn_weights
from foveal.engine.settings import FaceSettings
from tests.engine.faces.helpers import NoModels, World, new_recogniser, stage
from tests.support.ablation import rules_without

NOT_ADA = frozenset({"ada"})


@pytest.fixture
def world():
    world = World()
    world.enrol("ada", noise=0)
    return world


@pytest.mark.parametrize("people", [1, 200])
def test_the_known_are_named_and_strangers_stay_unknown(people):
    world = World()
    for person in range(people):
        world.enrol(f"p{person}")
    known = {world.see(f"p{n % people}"): f"p{n % people}" for n in range(200)}
    strangers = [world.see(f"stranger{n // 3}") for n in range(600)]
    assert {face: world.name(face) for face in known} == known
    assert not any(map(world.name, strangers))


def test_a_lookalike_stays_unknown_however_often_they_come(world):
    world.make_like("cousin", "ada", 0.42)
    visits = [world.see("cousin", noise=0.3) for _ in range(30)]
    assert not any(map(world.name, visits))


def test_not_this_person_sticks_for_later_visits_and_spares_the_person(world):
    world.make_like("sister", "ada", 0.65)
    earlier, first = world.see("sister", noise=0.3), world.see("sister", noise=0.3)
    assert world.name(first) == "ada"
    world.label(first, not_people=NOT_ADA)
    later = world.see("sister")
    assert [world.name(face) for face in (earlier, first, later)] == [None] * 3
    assert any(reason.blob == first and "Refused" in reason.rule for reason in world.recogniser.why(later))
    assert world.name(world.see("ada")) == "ada"
    world.label(first)
    assert world.name(earlier) == "ada"


@pytest.mark.parametrize("seen_first", [False, True])
def test_a_poor_crop_never_widens_a_gallery(world, seen_first):
    smudge = {"noise": 0.3, "quality": 0.3, "usable": False}
    poor, others = world.see("smudge", **smudge), [world.see("smudge", **smudge) for _ in range(3)]
    if seen_first:
        world.name(poor)
    world.label(poor, person="ada")
    world.recogniser.snapshot()
    assert world.name(poor) == "ada"
    assert not any(map(world.name, [*others, world.see("smudge", **smudge)]))


def test_a_poor_crop_stands_in_only_until_there_is_a_sound_one():
    world = World()
    world.teach(world.look("distant", quality=0.5, usable=False), person="ada")
    again = world.see("distant")
    assert world.name(again) == "ada"
    world.enrol("ada")
    assert world.name(again) is None


def test_guesses_never_become_labels(world):
    world.make_like("sister", "ada", 0.7)
    guesses = [world.see("sister", noise=0.1) for _ in range(5)]
    assert all(map(world.name, guesses))
    assert set(world.recogniser.snapshot().labels) == {"f0"}
    world.recogniser.drop("f0")
    world.enrol("bob")
    assert not any(map(world.name, guesses))


def test_a_name_passes_to_a_face_that_resembles_only_other_sightings(world):
    world.make_like("half turned", "ada", 0.7)
    world.faces["profile"] = 1.05 * world.faces["half turned"] - 0.56 * world.faces["ada"]
    profile = world.see("profile", noise=0, quality=0.5)
    assert world.name(profile) is None
    for _ in range(3):
        world.see("half turned", noise=0.1)
    world.recogniser.teach(Example(profile))
    assert world.name(profile) == "ada" and "SimilarFace" in world.rules_behind(profile)


@pytest.mark.parametrize(("left_out", "second"), [((), None), (("SameFrame", "Outshone"), "ada")])
def test_one_person_is_not_in_a_frame_twice(left_out, second):
    world = World(rules=rules_without(builtin_rules(), *left_out))
    world.enrol("ada", noise=0)
    world.make_like("sister", "ada", 0.65)
    ada, sister = world.recogniser.add_looks([world.look("ada", noise=0.3), world.look("sister", noise=0.3)])
    assert (world.name(ada), world.name(sister)) == ("ada", second)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("clearness", [0.35, 0.55, 0.75])
def test_a_reflection_leaves_the_name_to_the_face(world, order, clearness):
    looks = [world.look("ada", noise=0.3), world.look("ada", noise=0.4, quality=clearness)]
    face, reflection = world.recogniser.add_looks(looks[::order])[::order]
    assert (world.name(face), world.name(reflection)) == ("ada", None)
    assert "Outshone" in world.rules_behind(reflection)
    world.label(face, not_people=NOT_ADA)
    assert world.name(face) is None and "Outshone" not in world.rules_behind(reflection)
    world.label(face)
    assert world.name(face) == "ada"
    world.recogniser.drop(face)
    assert world.name(reflection) == "ada"


@pytest.mark.parametrize(
    ("company", "named"),
    [({1: {0}, 2: {0}, 3: {0}}, [0]), ({1: {0}, 2: {1}, 3: {2}}, [0, 2])],
    ids=["glimpses do not outvote the face", "a face that gave way outshines nobody"],
)
def test_among_many_claims_the_best_in_each_frame_holds(world, company, named):
    faces = labelling.Labelling(NoModels(), Network(builtin_rules()))
    faces.label(Sighting("photo", world.look("ada", noise=0), 0), "ada", frozenset(), True)
    for n in range(4):
        together = {str(other) for other in company.get(n, ())}
        faces.put(Sighting(str(n), world.look("ada", noise=0.3, quality=0.8 - n / 10), 0, together=together))
        faces.settle()
    assert [n for n in range(4) if faces.held[str(n)].answer.person] == named


def test_why_gives_a_resemblance_once_and_a_higher_level_weighs_more(world):
    weights = {}
    for likeness in np.linspace(0.4, 1, 13):
        world.make_like(likeness, "ada", likeness)
        face = world.see(likeness, noise=0)
        (reason,) = [reason for reason in world.recogniser.why(face) if "Resembles" in reason.rule]
        weights.setdefault(reason.atoms[0], []).append(reason.weight)
        world.recogniser.drop(face)
    assert (
        max(weights["Fairly"]) < min(weights["Closely"]) <= max(weights["Closely"]) < min(weights["Exactly"])
    )


def test_a_large_folder_is_linked_among_its_neighbours(world, monkeypatch):
    monkeypatch.setattr(labelling, "COMPARED", 20)
    faces = [world.see(f"stranger{n % 3}") for n in range(90)]
    for face, atoms in world.recogniser.snapshot().evidence.items():
        linked = [atom.args[0] for atom in atoms if atom.predicate == "SimilarFace"]
        assert bool(linked) == (face in faces)
        assert all(abs(faces.index(face) - faces.index(other)) < 20 for other in linked)


def test_with_classic_the_luckiest_of_many_views_needs_a_closer_likeness(classic):
    recogniser, (photo, rest) = new_recogniser(classic), np.eye(2, classic.length, dtype=np.float32)
    recogniser.teach(Example("photo", None, to_memo(classic, Look(photo, 0.7, True)), "ada"))
    names = []
    for likeness, tries in ((0.57, 1), (0.57, 40), (0.7, 100_000)):
        look = Look(likeness * photo + np.sqrt(1 - likeness**2) * rest, 0.7, True, tries=tries)
        recogniser.teach(Example("visit", None, to_memo(classic, look)))
        names.append(recogniser.face("visit").person)
    assert names == ["ada", None, "ada"]


def test_each_new_person_raises_the_bar_for_earlier_faces(world):
    world.make_like("maybe", "ada", 0.5)
    face = world.see("maybe", noise=0)
    before = world.recogniser.face(face).confidence
    for person in range(8):
        world.enrol(f"p{person}")
    assert world.name(face) == "ada" and world.recogniser.face(face).confidence < before


def test_a_label_renames_earlier_sightings_and_undoing_it_renames_them_back(world):
    visits = [world.see("bob") for _ in range(3)]
    assert world.recogniser.changes() == []
    for person in ("bob", "robert", None):
        world.label(visits[0], person=person)
        changes = world.recogniser.changes()
        assert {(c.phase, c.face.id, c.face.person) for c in changes} == {
            ("update", v, person) for v in visits
        }


def test_the_visits_of_one_stranger_form_one_group(world):
    groups = {who: set() for who in "xyz"}
    visits = [(who, face) for who in "xyzxyzxzy" if world.name(face := world.see(who)) is None]
    for who, face in visits:
        groups[who].add(world.recogniser.face(face).group)
    assert [len(names) for names in groups.values()] == [1, 1, 1]
    assert len(set.union(*groups.values())) == 3


def test_twins_seen_together_are_two_groups(world):
    faces = world.recogniser.add_looks([world.look("twin"), world.look("twin")])
    world.see("twin")
    assert len({world.recogniser.face(face).group for face in faces}) == 2


def test_a_face_between_two_strangers_does_not_chain_them(world):
    world.faces["between"] = world.face_of("x") + world.face_of("y")
    faces = {who: [world.see(who, noise=0.3) for _ in range(4)] for who in "xy"}
    world.see("between", noise=0)
    assert len({world.recogniser.face(visits[0]).group for visits in faces.values()}) == 2


def test_only_a_near_miss_is_suggested(world):
    world.make_like("maybe", "ada", 0.42)
    near, far = (world.recogniser.face(world.see(who, noise=0)) for who in ("maybe", "stranger"))
    assert (near.person, near.suggestion, far.suggestion) == (None, "ada", None)


def test_why_points_to_the_labelled_face(world):
    other = world.teach(world.look("ada in a hat"), person="ada")
    best = world.recogniser.why(world.see("ada in a hat"))[0]
    assert best.weight > 0 and (best.person, best.blob) == ("ada", other)


@pytest.mark.parametrize(("hours", "counts"), [(1, True), (20, False)])
def test_clothes_count_only_on_the_same_day(hours, counts):
    shirt = np.full((200, 300, 3), (30, 30, 200), np.uint8)
    torso, _ = clothes(
        stage((shirt, 0, 150), (np.full((80, 60, 3), (90, 140, 200)), 100, 50)), (100, 50, 60, 80)
    )
    world = World()
    world.teach(world.look("ada", noise=0, torso=torso), hours * 3600, person="ada")
    world.make_like("maybe", "ada", 0.33)
    assert ("SimilarTorso" in world.rules_behind(world.see("maybe", noise=0, torso=torso))) == counts


def test_habits_are_learned_from_labels():
    world = World()
    world.make_like("bea", "ada", 0.99)
    for _ in range(25):
        world.enrol("ada", zones=("study",))
        world.enrol("bea", zones=("garden",))
    weights = learn_weights(pickle.loads(pickle.dumps(world.recogniser.snapshot()))).weights
    world.recogniser.set_weights(weights)
    for zone, twin in (("study", "ada"), ("garden", "bea")):
        face = world.recogniser.face(world.see("bea", zones=(zone,)))
        world.recogniser.drop(face.id)
        assert (face.person or face.suggestion) == twin


def test_learning_takes_the_latest_labels(world, monkeypatch):
    monkeypatch.setattr(labelling, "LEARN_FROM", 20)
    faces = [world.enrol(f"p{n % 3}") for n in range(40)]
    snapshot = world.recogniser.snapshot()
    assert list(snapshot.labels) == faces[20:]
    assert np.isfinite(learn_weights(snapshot).before)


def test_forgetting_erases_every_trace(world):
    visit, other = world.see("ada"), world.see("bob")
    world.label(other, not_people=NOT_ADA)
    assert set(world.recogniser.sightings_of("ada")) == {"f0", visit}
    world.recogniser.forget("ada")
    assert visit not in world.recogniser and "f0" not in world.recogniser and other in world.recogniser
    assert "ada" not in repr(world.recogniser.snapshot())
    assert world.name(world.see("ada")) is None


def test_old_sightings_leave_and_labelled_ones_stay(monkeypatch):
    monkeypatch.setattr(recogniser, "CAPACITY", 50)
    world = World(settings=FaceSettings(keep_days=1))
    photo, faces = world.enrol("ada"), [world.see(f"p{n % 9}", age=200 - n) for n in range(200)]
    world.recogniser.watch(stage(), 1e6)
    assert [face for face in faces if face in world.recogniser] == faces[-50:]
    world.recogniser.watch(stage(), 1e6 + 86400)
    assert [face for face in [photo, *faces] if face in world.recogniser] == [photo]


@pytest.mark.parametrize("seed", range(4))
def test_any_run_of_labels_ends_as_if_only_the_last_had_been_given(seed):
    world, fresh, last = World(seed), World(seed), {}
    people = [f"p{n}" for n in range(5)]
    truth = {face: who for who in people * 6 for face in {world.see(who), fresh.see(who)}}
    for face in world.random.choice(list(truth), 60).tolist():
        options = [{}, {}, {"person": truth[face]}, {"is_face": False}, {"not_people": frozenset({"other"})}]
        last[face] = options[world.random.integers(len(options))]
        world.label(face, person=world.random.choice(people).item())
        world.recogniser.changes()
        world.label(face, **last[face])
    for face, labels in last.items():
        fresh.label(face, **labels)
    names = [{face: w.name(face) for face in truth if face in w.recogniser} for w in (world, fresh)]
    assert names[0] == names[1] and any(names[0].values())


def test_a_rule_that_reads_unknown_evidence_is_refused_with_its_line():
    with pytest.raises(FovealError, match=r"mine:2.*InZome"):
        World(rules=Rules.parse("1 Label(b, Unknown)\nInZome(b, +z) => Label(b, +o)", "mine"))


def test_bad_examples_are_refused_and_change_nothing(world):
    for example in (Example("new"), Example("new", memo=b"\xc1"), Example("f0", age=float("nan"))):
        with pytest.raises(FovealError):
            world.recogniser.teach(example)
    with pytest.raises(FovealError, match="No face new"):
        world.recogniser.face("new")
    assert world.name("f0") == "ada"


@pytest.mark.parametrize("likeness", [0.3, 0.5, 0.9])
def test_a_scrap_of_a_face_is_not_named_however_alike(likeness):
    world = World()
    world.enrol("ada", noise=0)
    world.make_like("ear", "ada", likeness)
    assert world.name(world.see("ear", noise=0, quality=0.25)) is None


@pytest.mark.parametrize("quality", [0.15, 0.3, 0.5, 0.8])
def test_strangers_seldom_get_high_odds_at_any_quality(quality):
    """Real strangers are alike as random directions are, and about 0.07 more."""
    world = World()
    likeness = np.array([world.face_of("ada") @ world.face_of(who) for who in range(2000)])
    odds = world.recogniser.front_end.odds(likeness + 0.07, quality, np.full(2000, 0.85), NO_COHORT)
    assert np.mean(odds > 3.6) < 0.005
