"""The public data beside the checkout, and its scorer."""

import runpy
import sys
from pathlib import Path
from typing import Any

SHARED = Path(__file__).resolve().parents[3] / "shared"


def data_set(name: str) -> Path:
    """The folder of a public set, such as "shapes/printed"."""
    folder = SHARED / "data" / name
    if not folder.is_dir():
        sys.exit(f"This needs the public data in ../shared/data/{name}.")
    return folder


def score(folder: Path, records: list[dict[str, Any]]) -> dict[str, Any]:
    """The set's own scorer, on records as `--json` prints them."""
    return runpy.run_path(str(SHARED / "tools" / "score.py"))["score"](folder, records)
