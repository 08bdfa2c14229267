"""What benchmarks share: the public data, its scorer, timing and tables."""

import runpy
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

SHARED = Path(__file__).resolve().parents[2] / "shared"


def data_set(name: str) -> Path:
    """The folder of a public set, such as "shapes/printed"."""
    folder = SHARED / "data" / name
    if not folder.is_dir():
        sys.exit(f"This benchmark needs the public data in ../shared/data/{name}.")
    return folder


def score(folder: Path, records: list[dict[str, Any]]) -> dict[str, Any]:
    """The set's own scorer, on records as `--json` prints them."""
    return runpy.run_path(str(SHARED / "tools" / "score.py"))["score"](folder, records)


def cpu_seconds(*jobs: Callable[[], object], rounds: int = 5) -> list[float]:
    """The least CPU time of each job. They take turns, so a busy machine slows all alike."""
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for index, job in enumerate(jobs):
            start = time.process_time()
            job()
            best[index] = min(best[index], time.process_time() - start)
    return best


def timed(work: Callable[..., object], *arguments: object, rounds: int = 1) -> float:
    """The least wall-clock time of the rounds."""

    def once() -> float:
        start = time.perf_counter()
        work(*arguments)
        return time.perf_counter() - start

    return min(once() for _ in range(rounds))


def at_least(value: float, goal: float) -> str:
    """A cell that shows a figure, its goal and whether it was met."""
    return f"{value:.4g} (goal {goal:g}{'' if value >= goal else ', MISSED'})"


def at_most(value: float, goal: float) -> str:
    """Like `at_least`, for a figure that should be small."""
    return f"{value:.4g} (limit {goal:g}{'' if value <= goal else ', MISSED'})"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a Markdown table, each row as soon as it is ready."""

    def line(cells: Iterable[object]) -> None:
        text = (f"{c:.4g}" if isinstance(c, float) else "" if c is None else str(c) for c in cells)
        print("|", " | ".join(text), "|", flush=True)

    print()
    line(header)
    line(["---"] * len(header))
    for row in rows:
        line(row)
