"""Compares the engine's answers on two kinds of processor: `python -m tests.answers write|compare FOLDER`."""

import json
import sys
from pathlib import Path

import numpy as np

from foveal.device.images import list_images, read_image
from foveal.device.labels.roster import Roster
from foveal.device.models import load_front_end
from foveal.device.observation import Observation, record_of
from foveal.device.sources.demo import Scene, portrait
from foveal.engine.faces import Recogniser, keepsake_of
from foveal.engine.faces.values import Example
from foveal.engine.logic import builtin_theory
from foveal.engine.shapes import find_shapes

SETS = Path(__file__).resolve().parents[2] / "shared/data/shapes"


def pictures():
    """Decoded once, so that both processors start from the same pixels."""
    shapes = [Scene().draw(moment) for moment in range(6)]
    for folder in sorted(SETS.glob("*/images")):
        shapes += [read_image(path) for path in list_images([folder])[:3]]
    faces = [portrait(person, size) for size in (320, 260) for person in range(4)]
    return {
        f"{kind}{n}": p
        for kind, group in {"shapes": shapes, "faces": faces}.items()
        for n, p in enumerate(group)
    }


def answers(given):
    found = {}
    for name in (name for name in given if name.startswith("shapes")):
        shapes = find_shapes(given[name])
        found[name] = record_of(Observation(shapes, builtin_theory().classify(shapes)), Roster(), 0)
    front_end = load_front_end("classic")
    recogniser = Recogniser(front_end)
    for person in range(2):
        kept = keepsake_of(front_end, given[f"faces{person}"])
        recogniser.teach(Example(f"photo{person}", kept.crop, kept.memo, f"person{person}"))
    sightings = {f"faces{number}": recogniser.add_still(given[f"faces{number}"]) for number in range(4, 8)}
    return found | {name: [recogniser.face(one).person for one in ids] for name, ids in sightings.items()}


def main(action, folder):
    if action == "write":
        folder.mkdir(exist_ok=True)
        np.savez(folder / "pictures.npz", **(given := pictures()))
        (folder / "answers.json").write_text(json.dumps(answers(given)))
        return
    theirs, ours = (
        json.loads((folder / "answers.json").read_text()),
        answers(np.load(folder / "pictures.npz")),
    )
    differing = [name for name in theirs if theirs[name] != ours[name]]
    print(f"{len(theirs) - len(differing)} of {len(theirs)} pictures have identical answers.", *differing)
    sys.exit(bool(differing))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
