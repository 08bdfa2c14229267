"""Each page's time on a large hub, against its time on a hundredth of that."""

import http.client
import shutil
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from playwright.sync_api import Browser, Page, sync_playwright

from foveal.hub.config import HubConfig
from foveal.hub.hub import Hub
from foveal.hub.web.server import serving_page
from tests.support.goals import at_most
from tests.support.hub_data import fill, pages_of, teach

from .harness import table

PEOPLE, CAMERAS, SIGHTINGS = 200, 1000, 100_000
LIMIT = 3
REQUESTS, LOADS = 40, 5


class Site:
    """A hub's page, signed in to both by a plain client and by a browser."""

    def __init__(self, link: str, tab: Page, paths: dict[str, str]) -> None:
        self.paths, self._tab, self._address = paths, tab, urlsplit(link).netloc
        tab.add_init_script("setTimeout = () => {}")  # so that it does not refresh while another is timed
        tab.goto(link)
        self._cookie = "; ".join(f"{cookie['name']}={cookie['value']}" for cookie in tab.context.cookies())

    def fetch(self, page: str) -> float:
        """Milliseconds until the whole document has come."""
        start, connection = time.perf_counter(), http.client.HTTPConnection(self._address)
        connection.request("GET", self.paths[page], headers={"Cookie": self._cookie})
        with connection.getresponse() as response:
            assert response.read() and response.status == 200, (page, response.status)
        connection.close()
        return 1000 * (time.perf_counter() - start)

    def load(self, page: str) -> float:
        """Milliseconds until Chromium has drawn it, with every crop that is in view."""
        self._tab.goto(f"http://{self._address}{self.paths[page]}")
        spent = self._tab.evaluate("""async () => {
            const inView = (image) => image.offsetParent && image.getBoundingClientRect().top < innerHeight;
            await Promise.all([...document.images].filter(inView).map((image) => image.decode()));
            await new Promise(requestAnimationFrame);
            return performance.now();
        }""")
        return float(spent)


@contextmanager
def site(share: float, tab: Page) -> Iterator[Site]:
    people, cameras, sightings = (round(count * share) for count in (PEOPLE, CAMERAS, SIGHTINGS))
    with TemporaryDirectory() as folder, Hub(HubConfig(state=Path(folder), port=0), online=False) as hub:
        picture = teach(hub)
        fill(hub, [f"Person {number}" for number in range(people)], cameras, sightings)
        hub.rollouts.start()
        with serving_page(hub) as admission:
            yield Site(admission.link(), tab, pages_of(hub, picture))


def compared(small: Callable[[], float], large: Callable[[], float], rounds: int) -> list[str]:
    """The medians and their ratio. The two take turns, so a busy machine slows both alike."""
    times = [(small(), large()) for _ in range(rounds + 1)][1:]
    few, many = map(statistics.median, zip(*times, strict=True))
    return [f"{few:.1f}", f"{many:.1f}", at_most(round(many / few, 2), LIMIT)]


@contextmanager
def chromium() -> Iterator[Browser]:
    program = shutil.which("chromium") or sys.exit("This benchmark needs the program chromium.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def run() -> None:
    with chromium() as browser, ExitStack() as stack:
        small, large = (stack.enter_context(site(share, browser.new_page())) for share in (0.01, 1))
        sizes = ("small, ms", "large, ms", "ratio")
        table(
            ["Page", *(f"{way}: {size}" for way in ("Document", "Drawn") for size in sizes)],
            (
                [
                    page,
                    *compared(partial(small.fetch, page), partial(large.fetch, page), REQUESTS),
                    *compared(partial(small.load, page), partial(large.load, page), LOADS),
                ]
                for page in small.paths
            ),
        )
