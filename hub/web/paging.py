"""Long lists, a page at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urlencode

from flask import request

from ..part import MAX_ROWS, Rows


@dataclass(frozen=True)
class ListPage:
    """One page of a list. `more` says whether another follows."""

    rows: Rows
    start: int
    size: int
    more: bool

    def link(self, step: int) -> str:
        return query_with(start=max(self.start + step * self.size, 0))


def query_with(**changes: object) -> str:
    """This page's address with some of its query changed."""
    return "?" + urlencode(request.args.to_dict(flat=False) | changes, doseq=True)


def first_row() -> int:
    return min(max(request.args.get("start", 0, type=int), 0), MAX_ROWS)


def list_page(listing: Callable[[int, int], Rows], size: int) -> ListPage:
    """`listing` takes a start and the most to give. It is asked for one too many, so nothing is counted."""
    rows = listing(start := first_row(), size + 1)
    return ListPage(rows[:size], start, size, len(rows) > size)
