"""What benchmarks share: timing and tables."""

import time
from collections.abc import Callable, Iterable, Sequence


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
