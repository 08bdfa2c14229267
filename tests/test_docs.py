"""The manual's examples run, the commands in its text exist, and its links lead somewhere."""

import re
import subprocess
import sys
import tomllib

import pytest

from foveal.device.cli import main as foveal
from foveal.hub.cli import main as hub
from tests.manual import MEASUREMENTS, PAGES, README, ROOT, blocks, pages_with, path_of

PROGRAMS = {"foveal": foveal, "foveal-hub": hub}


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.S)


@pages_with("python")
def test_python_examples_run(page, tmp_path):
    subprocess.run([sys.executable, "-c", "\n".join(blocks(page, "python"))], cwd=tmp_path, check=True)


@pages_with("toml")
def test_toml_examples_parse(page):
    assert all(tomllib.loads(block) for block in blocks(page, "toml"))


def test_commands_in_the_text_take_the_options_shown():
    calls = [
        call for page in PAGES for call in re.findall(r"`(?:sudo )?(foveal(?:-hub)?) (\w[^`]*)`", prose(page))
    ]
    assert len(calls) > 20
    for program, line in [call for call in calls if not call[1].endswith(" 1")]:  # those begin signed texts
        command = PROGRAMS[program].get_command(None, line.split()[0])
        assert command, line
        known = {name for option in command.params for name in option.opts}
        assert set(re.findall(r"--[\w-]+", line)) <= {*known, "--help"}, line


def test_benchmarks_in_the_text_exist_and_are_in_the_index():
    calls = re.findall(r'`make bench ONLY="?([\w ]+)"?`', "".join(map(prose, PAGES)))
    named = set(" ".join(calls).split())
    rows = re.findall(r"^\| \[.*", prose(MEASUREMENTS), re.M)
    assert named == set(re.findall(r"`(\w+)`", "".join(rows)))
    # An unknown name runs nothing, and is answered with those that there are.
    line = [sys.executable, "-m", "benchmarks", "?"]
    refusal = subprocess.run(line, cwd=ROOT, capture_output=True, text=True, check=False).stderr
    assert named <= set(re.findall(r"\w+", refusal)), refusal


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=path_of)
def test_links_lead_somewhere(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_or_the_index_of_measurements_lists_every_page():
    listed = {
        index.parent / file
        for index in (README, MEASUREMENTS)
        for row in re.findall(r"^\| .*", prose(index), re.M)
        for file in re.findall(r"\]\(([^)#]+)\)", row)
    }
    assert [path_of(page) for page in PAGES if page not in {README, *listed}] == []
