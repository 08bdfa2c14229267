import json
from random import Random

import cv2
import pytest

from foveal.engine.logic import Theory, builtin_theory
from tests.support import learning_scenes as scenes
from tests.support.commands import foveal, json_lines


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    """Folders of triangles, pentagons and hexagons."""
    root, random = tmp_path_factory.mktemp("pictures"), Random(0)
    for name in ("triangle", "pentagon", "hexagon"):
        (root / name).mkdir()
        for index in range(4):
            shapes = scenes.polygon_task(name)(random, True)
            cv2.imwrite(str(root / name / f"{index}.png"), scenes.picture(shapes))
    return root


def learn(name, yes, no, out, *more, **options):
    return foveal("learn", name, "--yes", yes, "--no", no, "--out", out, *more, **options)


def test_a_concept_is_learned_written_and_used(pictures, tmp_path):
    out = tmp_path / "theory.pl"
    done = learn("road sign", pictures / "triangle", pictures / "pentagon", out)
    assert "'road sign'(A) :- triangle(A)." in done.stdout
    assert "100.0% (8 of 8)" in done.stdout
    assert out.read_text().startswith(builtin_theory().text)
    looked = foveal(
        "look", pictures / "triangle", pictures / "hexagon", "--json", "--no-faces", "--theory", out
    )
    assert ["road sign" in r["concepts"] for r in json_lines(looked.stdout)] == [True] * 4 + [False] * 4


def test_concepts_add_up_in_one_file_and_none_is_lost(pictures, tmp_path):
    out, hexagons = tmp_path / "theory.pl", pictures / "hexagon"
    learn("three", pictures / "triangle", hexagons, out, "--no-background")
    learn("five", pictures / "pentagon", hexagons, out, "--theory", out)
    assert Theory.load(out).concepts == ["three", "five"]
    assert list(tmp_path.iterdir()) == [out]
    done = learn("six", hexagons, pictures / "triangle", out, "--no-background")
    assert "theory.pl.1.bak" in done.stderr
    assert Theory.load(tmp_path / "theory.pl.1.bak").concepts == ["three", "five"]


def test_a_file_is_copied_only_if_something_in_it_would_be_lost(pictures, tmp_path):
    out = tmp_path / "theory.pl"
    out.write_text(builtin_theory().text + "wedge(A) :- square(A).\n")
    learn("wedge", pictures / "triangle", pictures / "hexagon", out)
    assert list(tmp_path.iterdir()) == [out]
    out.write_text(out.read_text() + "% Ask about the roof.\n")
    learn("wedge", pictures / "triangle", pictures / "hexagon", out)
    assert "Ask about the roof" in (tmp_path / "theory.pl.1.bak").read_text()


def test_bad_files_blank_pictures_and_contradictions_are_named(pictures, tmp_path):
    extra = tmp_path / "extra"
    extra.mkdir()
    (extra / "broken.jpg").write_bytes(b"not a picture")
    (extra / "notes.txt").write_text("passed over")
    (extra / "copy.png").write_bytes((pictures / "pentagon" / "2.png").read_bytes())
    cv2.imwrite(str(extra / "blank.png"), scenes.picture(scenes.scene([])))
    out = tmp_path / "theory.pl"
    done = learn(
        "three", pictures / "triangle", pictures / "pentagon", out, "--yes", extra, "--json", check=False
    )
    assert done.returncode == 1
    assert "broken.jpg" in done.stderr
    result = json.loads(done.stdout)
    assert (result["examples"], result["accuracy"]) == (10, 0.8)
    assert "blank.png" in result["notes"][0]
    assert f"copy.png and {pictures}/pentagon/2.png" in result["notes"][1]
    assert "three" in Theory.load(out).concepts


@pytest.mark.parametrize(
    ("yes", "out", "more", "message"),
    [
        ("missing", "t.pl", [], "There is no folder"),
        ("pentagon", "t.pl", [], "0.png (and 3 more) is given as both --yes and --no"),
        ("triangle", "t.pl", ["--seconds", "0"], "--seconds"),
        (".", "t.pl", [], "no images"),
        ("triangle", "missing/t.pl", [], "Cannot write"),
        ("triangle", "t.pl", ["--theory", "missing.pl"], "Cannot read missing.pl"),
        ("triangle", "t.pl", ["--theory", "x.pl", "--no-background"], "not both"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(pictures, tmp_path, yes, out, more, message):
    done = learn("three", pictures / yes, pictures / "pentagon", tmp_path / out, *more, check=False)
    assert done.returncode
    assert message in done.stderr
    assert not list(tmp_path.iterdir())
