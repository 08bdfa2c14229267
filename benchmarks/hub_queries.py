"""The hub's answers with 200 people, 1,000 cameras and 100,000 sightings, and with a hundredth of that."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from foveal.device.protocol.sync import JPEG_START
from foveal.hub.config import HubConfig
from foveal.hub.hub import Hub

from .harness import cpu_seconds, table
from .hub_stage import fill

REPEATS = 20


def _questions(hub: Hub) -> dict[str, Callable[[], object]]:
    """Each asks for as many rows as the small hub has, so that only the size of the store differs."""
    person = hub.people.find("Person 1")
    return {
        "Inbox, 20 groups": lambda: (hub.inbox.count(), hub.inbox.groups()),
        "People, 2 with where last seen": partial(hub.people.list, most=2),
        "One person, with sightings and why": partial(hub.people.get, person),
        "Cameras, 10": lambda: (hub.cameras.counts(), hub.cameras.list(most=10)),
        "One camera's face events, 50": partial(hub.events.list, "camera-0001", type="face"),
    }


def _repeat(question: Callable[[], object]) -> None:
    for _ in range(REPEATS):
        question()


def _milliseconds(hub: Hub) -> dict[str, float]:
    questions = _questions(hub)
    seconds = cpu_seconds(*(partial(_repeat, question) for question in questions.values()))
    times = {what: 1000 * spent / REPEATS for what, spent in zip(questions, seconds, strict=True)}
    group = hub.inbox.groups()[0]["id"]
    for what, change in {
        "Naming a group": partial(hub.inbox.label, group, name="Newcomer"),
        "Forgetting a person": partial(hub.people.label, "forget", name="Person 1"),
    }.items():
        start = time.process_time()
        change()
        times[what] = 1000 * (time.process_time() - start)
    return times


def run() -> None:
    times = []
    for scale in (1, 100):
        with TemporaryDirectory() as folder, Hub(HubConfig(state=Path(folder)), online=False) as hub:
            fill(hub, 2 * scale, 10 * scale, 1000 * scale, JPEG_START)  # no question reads a crop
            times.append(_milliseconds(hub))
    small, large = times
    table(["CPU milliseconds", "A hundredth", "Full"], [(what, small[what], large[what]) for what in small])
