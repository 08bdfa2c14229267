"""What goes into a network and what comes out."""

from typing import Any, NamedTuple

UNKNOWN = "Unknown"  # nobody whom the network knows: the first state of every blob


class Atom(NamedTuple):
    """One fact about a blob. In a rule the blob is the first argument, and `args` are the rest."""

    predicate: str
    args: tuple[str, ...] = ()
    strength: float = 1.0  # from 0 to 1; scales the weight of every rule that reads the atom


class Label(NamedTuple):
    """What a user has said of a blob."""

    person: str | None
    not_people: frozenset[str]


NO_LABEL = Label(None, frozenset())


class Belief(NamedTuple):
    """The likeliest known person, their probability, and the probability of nobody known."""

    person: str | None
    confidence: float
    unknown: float


class Reason(NamedTuple):
    """What one rule adds to the log-odds of an answer against its best rival."""

    rule: str
    weight: float
    atoms: tuple[str, ...]  # the constants that the rule's + variables took
    blob: str | None  # the linked blob
    person: str | None  # whom that blob is taken for, or whom the evidence names


class Snapshot(NamedTuple):
    """All that a network was told, as plain values that another process can take."""

    rules: str
    weights: dict[str, Any]
    people: tuple[str, ...]
    evidence: dict[str, tuple[Atom, ...]]
    times: dict[str, float]
    labels: dict[str, Label]
    lifetime: float
