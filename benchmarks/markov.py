"""The Markov network alone, on random graphs: the cost of a change, the marginals, and memory."""

import gc
import random
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import psutil

from foveal.engine.markov import Atom, Network, Rules
from tests.support.goals import at_least, at_most
from tests.support.markov_graphs import RULES, NumpySolver, Stream

from .harness import cpu_seconds, table

ADDITIONS = 400


def _filled(people: int, sightings: int) -> Stream:
    stream = Stream(people, sightings)
    for _ in range(sightings):
        stream.add()
    stream.network.settle()
    return stream


def _milliseconds(network: Network, change: Callable[[], object]) -> float:
    """Of a change, and of reading every answer that it moved."""
    start = time.process_time()
    change()
    for blob in network.settle():
        network.belief(blob)
    return 1000 * (time.process_time() - start)


def _adding(stream: Stream) -> float:
    face = stream.next_face()
    return _milliseconds(stream.network, lambda: stream.network.observe(*face))


def _speed(small: Stream, crowded: Stream) -> None:
    large, peer = _filled(30, 20_000), NumpySolver(small.network.snapshot())
    cold = 1000 * cpu_seconds(peer.solve)[0]
    streams = {"2,000 sightings, 30 people": small, "20,000 sightings": large, "200 people": crowded}
    times = np.array([[_adding(stream) for stream in streams.values()] for _ in range(ADDITIONS)])
    medians, slow = np.percentile(times, (50, 95), axis=0)
    verdicts = (
        f"times faster than NumPy: {at_least(cold / slow[0], 100)}",
        f"times as long as at 2,000: {at_most(slow[1] / slow[0], 3)}",
        None,
    )
    edges = len(peer.sources) / 2 / len(peer.scores)
    rows = zip(streams, medians.round(2), slow.round(2), verdicts, strict=True)
    table(
        ["Adding a face, grounding included", "median ms", "95th percentile ms", "Ratio"],
        [*rows, (f"NumPy cold solve of the first ({edges:.1f} edges a face)", round(cold), None, None)],
    )


def _rare_changes(stream: Stream) -> list[int]:
    network, blob = stream.network, list(stream.truth)[-1]
    changes = (
        lambda: network.label(blob, None, stream.people[:1]),
        lambda: network.add_person("newcomer"),
        lambda: network.remove_person("newcomer"),
    )
    return [round(_milliseconds(network, change)) for change in changes]


def _marginals(network: Network, blobs: Iterable[str]) -> np.ndarray:
    return np.array([list(network.marginals(blob).values()) for blob in blobs])


def _errors_on_a_tree() -> np.ndarray:
    """Flooding is exact on a tree once it has run for as long as the tree is wide."""
    stream, pick = Stream(30, 500), random.Random(0)
    for count in range(500):
        blob, atoms, seconds = stream.next_face()
        atoms = [atom for atom in atoms if atom.predicate not in ("SimilarFace", "SameFrame")]
        if count:
            atoms.append(Atom("SimilarFace", (f"s{pick.randint(1, count)}", "High")))
        stream.network.observe(blob, atoms, seconds)
        stream.network.settle()
    exact = NumpySolver(stream.network.snapshot()).solve(tolerance=0)
    return np.asarray(np.abs(_marginals(stream.network, stream.truth) - exact).max(axis=1))


def _errors_in_a_run(links: float) -> np.ndarray:
    """Against the NumPy solver, at eight moments of 2,000 additions to a network that holds 500."""
    rules = Rules.parse(RULES.text.replace("5.0 level", f"{links} level"))
    stream, pick, errors = Stream(30, 500, rules=rules), random.Random(0), []
    for count in range(1, 2001):
        stream.add()
        stream.expire()
        stream.network.settle()
        # None just before a comparison: a correction starts most messages afresh, and would hide any drift.
        if count % 250 < 100 and pick.random() < 0.2:
            stream.correct()
        if count % 250 == 0:
            cold = NumpySolver(stream.network.snapshot()).solve()
            errors.append(np.abs(_marginals(stream.network, stream.truth) - cold).max(axis=1))
    return np.concatenate(errors)


def megabytes(people: int, counts: tuple[int, ...] = (5000, 12_000)) -> list[int]:
    """Resident memory, above that of the idle process, after so many sightings."""
    idle, stream, used = psutil.Process().memory_info().rss, Stream(people, 2000, labelled=0), []
    for count in range(1, max(counts) + 1):
        stream.add()
        stream.expire()
        stream.network.settle()
        if count in counts:
            used.append(round((psutil.Process().memory_info().rss - idle) / 1e6))
    return used


def run() -> None:
    small, crowded = _filled(30, 2000), _filled(200, 2000)
    _speed(small, crowded)
    gc.collect()  # or the large network's remains would be charged to what follows
    table(
        ["ms at 2,000 sightings", "a label", "a new person, or new weights", "forgetting a person"],
        [["30 people", *_rare_changes(small)], ["200 people", *_rare_changes(crowded)]],
    )
    runs = {
        "a growing tree": _errors_on_a_tree(),
        "additions, corrections and expiries": _errors_in_a_run(5),
        "the same, with links of weight 9, not 5": _errors_in_a_run(9),
    }
    table(
        ["Marginals against NumPy's", "share within 0.01", "largest error"],
        ([name, at_least((e <= 0.01).mean(), 0.99), f"{e.max():.1g}"] for name, e in runs.items()),
    )
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        table(
            ["MB, holding 2,000", "after 5,000 sightings", "after 12,000"],
            ([f"{people} people", *fresh.submit(megabytes, people).result()] for people in (30, 200)),
        )
