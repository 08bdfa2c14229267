"""Runs the named benchmarks, or all. A benchmark is a module here with a `run()`."""

import compileall
import os
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
    os.environ[variable] = "1"  # before numpy and OpenCV load: every figure is for one thread


def main(wanted: list[str]) -> None:
    from tests.support.shared import SHARED

    os.environ.setdefault("FOVEAL_MODELS", str(SHARED / "models"))
    for part in ("engine", "device", "hub"):  # as an install does, or each start would compile them again
        compileall.compile_dir(Path(__file__).parents[1] / part, quiet=1)
    names = [m.name for m in pkgutil.iter_modules([str(Path(__file__).parent)]) if m.name != "__main__"]
    if unknown := set(wanted) - set(names):
        sys.exit(f"No benchmark called {', '.join(sorted(unknown))}. There are: {', '.join(names)}.")
    for name in wanted or names:
        if run := getattr(import_module(f".{name}", __package__), "run", None):
            print(f"\n## {name}", flush=True)
            run()


if __name__ == "__main__":
    main(sys.argv[1:])
