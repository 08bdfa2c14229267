"""How long a new user takes from `foveal-hub demo` to a first recognised person."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser

from tests.support.goals import at_most

from .harness import table
from .page import chromium

LIMIT = 120  # seconds
TYPING = 3  # seconds that the user takes over the name


def first_minutes(browser: Browser, models: str) -> list[object]:
    """Two actions follow the link: typing a name, and Enter."""
    command = [Path(sys.executable).with_name("foveal-hub"), "demo", "--port", "0"]
    environment = {**os.environ, "FOVEAL_MODELS": models, "XDG_CACHE_HOME": models}
    started = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as demo:
        try:
            assert demo.stdout
            front_end = "classic" if "classic" in demo.stdout.readline() else "neural"
            link = next(line.strip() for line in demo.stdout if "http" in line)
            linked = time.monotonic()
            tab = browser.new_page()
            tab.set_default_timeout(LIMIT * 1000)
            tab.goto(link)
            tab.locator("[name=name]:focus").wait_for()
            shown = time.monotonic() - linked
            tab.keyboard.type("Ada", delay=TYPING * 1000 / 3)
            tab.keyboard.press("Enter")
            # A confidence is shown only for a sighting that nobody labelled.
            tab.locator("#recent").get_by_text("%").wait_for()
            recognised = time.monotonic() - linked
            tab.close()
        finally:
            demo.terminate()
    return [front_end, f"{linked - started:.1f}", f"{shown:.1f}", at_most(round(recognised, 1), LIMIT)]


def run() -> None:
    with chromium() as browser, TemporaryDirectory() as none:
        table(
            ["Front end", "Command to link, s", "Link to first visitor, s", "Link to recognised, s"],
            (first_minutes(browser, models) for models in (none, os.environ["FOVEAL_MODELS"])),
        )
