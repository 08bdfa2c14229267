"""Foveal installed outside the checkout, from a wheel and from a git URL."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import json_lines

ROOT = Path(__file__).resolve().parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index", "--no-cache-dir"]
WHERE = """
from foveal.device.cli.doctor import kernel_names
for name in kernel_names():
    print(__import__(name, fromlist=["_"]).__file__)
"""

pytestmark = pytest.mark.timeout(1800)


@pytest.fixture(scope="module")
def installed(program, tmp_path_factory):
    """Runs Python on a copy that pip built from a git URL into a wheel, as it does for any such install."""
    folder = tmp_path_factory.mktemp("installed")
    litter = shutil.ignore_patterns(".*", "build", "dist", "*.so", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, folder / "source", ignore=litter)
    git = [
        program("git"),
        "-C",
        folder / "source",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.com",
    ]
    for step in ("init --quiet", "add .", "commit --quiet --message=source"):
        subprocess.run([*git, *step.split()], check=True)
    subprocess.run([*PIP, "wheel", *OFFLINE, "-w", folder, f"git+{(folder / 'source').as_uri()}"], check=True)
    shutil.rmtree(folder / "source")
    subprocess.run(
        [*PIP, "install", *OFFLINE, "--target", folder / "site", *folder.glob("*.whl")], check=True
    )

    def run(*arguments):
        # With -S the checkout's editable install is not seen, so a file missing from the wheel shows.
        libraries = [path for path in sys.path if path.endswith("site-packages")]
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(folder / "site"), *libraries])}
        line = [sys.executable, "-S", *map(str, arguments)]
        return subprocess.check_output(line, cwd=folder, env=environment, text=True)

    run.site = folder / "site"
    return run


def test_every_kernel_is_compiled(installed):
    files = [Path(line) for line in installed("-c", WHERE).splitlines()]
    assert {file.parent.name for file in files} >= {"shapes", "markov", "logic"}
    assert all(file.suffix == ".so" and file.is_relative_to(installed.site) for file in files)


def test_every_data_file_is_shipped(installed):
    for part in ("engine", "device", "hub"):
        for path in (ROOT / part).rglob("*"):
            if path.is_file() and path.suffix not in (".so", ".pyc", ".c"):
                assert (installed.site / "foveal" / path.relative_to(ROOT)).exists()


def test_it_names_the_papers_polygons(installed, shared):
    folder = shared / "data/shapes/paper_polygons"
    records = json_lines(
        installed(installed.site / "bin/foveal", "look", folder / "images", "--json", "--no-faces")
    )
    assert runpy.run_path(str(shared / "tools/score.py"))["score"](folder, records)["recall"] == 1
    concepts = {Path(record["file"]).name: record["concepts"] for record in records}
    for truth in json_lines((folder / "truth.jsonl").read_text()):
        assert truth["concept"].replace("quadrangle", "quadrilateral") in concepts[Path(truth["file"]).name]


@pytest.mark.parametrize("source", ["doorway/images", "clips/face-demographics-walking-preview.mp4"])
def test_it_follows_faces_through_footage(installed, shared, tmp_path, source):
    line = ["run", shared / "data/faces" / source, "--json", "--state", tmp_path]
    records = json_lines(installed(installed.site / "bin/foveal", *line))
    faces = [face["id"] for record in records for face in record["faces"]]
    assert [record["frame"] for record in records] == list(range(len(records)))
    assert 0 < len(set(faces)) < len(faces) / 3
