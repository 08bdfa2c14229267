"""Resident memory of `foveal run` with faces and shapes, and how it grows over 100,000 sightings."""

import contextlib
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import psutil

from foveal.engine.faces import Example, Recogniser
from foveal.engine.faces.cues import TORSO_BINS, Cues
from foveal.engine.faces.looks import Look, to_memo
from tests.support.faces_sets import FaceSet
from tests.support.goals import at_most

from .faces_common import neural
from .harness import table

MARKS = 0, 2_000, 10_000, 100_000
MB = 1e6


def peak_of_run(faces: FaceSet, size: tuple[int, int]) -> float:
    """The peak of the real command, on the crowded part of the footage at this size."""
    with tempfile.TemporaryDirectory() as folder:
        (frames := Path(folder, "frames")).mkdir()
        for index, row in enumerate(faces.truth[220:340:3]):
            cv2.imwrite(str(frames / f"{index:03}.jpg"), cv2.resize(faces.image(row), size))
        command = [
            Path(sys.executable).with_name("foveal"),
            "run",
            frames,
            "--fps",
            "10",
            "--state",
            Path(folder, "state"),
        ]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        peak = 0
        while process.poll() is None:  # the kernel's own peak, which a child's `ru_maxrss` mixes with ours
            lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
            peak = max([peak, *(1024 * int(line.split()[1]) for line in lines if line.startswith("VmHWM"))])
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
    if process.returncode:
        sys.exit(f"`foveal run` failed with status {process.returncode}.")
    return peak / MB


def growth() -> Iterator[float]:
    """Memory at each mark, as simulated sightings of 30 known people and 300 strangers come and expire."""
    front_end, random = neural(), np.random.default_rng(0)
    recogniser, empty = Recogniser(front_end), np.zeros((120, 160, 3), np.uint8)
    people = random.normal(size=(330, front_end.length))

    def memo(person: int) -> bytes:
        vector = (people[person] + 0.7 * random.normal(size=front_end.length)).astype(np.float32)
        cues = Cues(
            bytes(255 * (i == person % TORSO_BINS) for i in range(TORSO_BINS)), "Blue", ("door",), "09-12"
        )
        return to_memo(front_end, Look(vector / np.linalg.norm(vector), 0.8, True, (0, 0, 80, 100), cues))

    for person in range(30):
        recogniser.teach(Example(f"photo{person}", None, memo(person), f"person{person}"))
    for count in range(MARKS[-1] + 1):
        recogniser.teach(
            Example(f"{count:032}", None, memo(random.integers(30 if count % 4 else 330)), age=0)
        )
        if count % 20 == 0:
            recogniser.watch(empty, 5.0 * count)
            recogniser.changes()
        if count in MARKS:
            yield psutil.Process().memory_info().rss / MB


def run() -> None:
    doorway = FaceSet("doorway")
    # In a new process, where memory that other benchmarks have freed cannot hide the growth.
    output = subprocess.run([sys.executable, "-m", __name__], check=True, capture_output=True).stdout
    start, *later = json.loads(output)
    table(
        ["Sightings", "Growth, MB"],
        ([f"{m:,}", round(mb - start, 1)] for m, mb in zip(MARKS[1:], later, strict=True)),
    )
    rows = []
    for size, limit in (((800, 600), 220), ((1920, 1080), 300)):
        peak = round(peak_of_run(doorway, size))
        rows.append([f"{size[0]}×{size[1]}", peak, at_most(round(peak + later[-1] - start), limit)])
    table(["Frame", "Peak of `foveal run`, MB", "With that growth"], rows)


if __name__ == "__main__":
    print(json.dumps(list(growth())))
