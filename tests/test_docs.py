"""The manual's examples run, its commands exist with the options shown, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import pytest

from foveal.device.cli import main as foveal
from foveal.hub.cli import main as hub

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROGRAMS = {"foveal": foveal, "foveal-hub": hub}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def pages_with(language):
    having = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", having, ids=lambda page: page.name)


@pages_with("python")
def test_python_examples_run(page, tmp_path):
    subprocess.run([sys.executable, "-c", "\n".join(blocks(page, "python"))], cwd=tmp_path, check=True)


@pages_with("toml")
def test_toml_examples_parse(page):
    assert all(tomllib.loads(block) for block in blocks(page, "toml"))


@pages_with("sh")
def test_commands_take_the_options_shown(page):
    for line in "\n".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        if call := re.match(r"\s*(?:sudo |\.venv/bin/)?(foveal(?:-hub)?) ([^|>&;]*)", line):
            command, words = PROGRAMS[call[1]], shlex.split(call[2], comments=True)
            while isinstance(command, click.Group):
                command = command.get_command(click.Context(command), words.pop(0))
                assert command, line
            known = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
            assert {word.partition("=")[0] for word in words if word.startswith("--")} <= {
                *known,
                "--help",
            }, line


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
