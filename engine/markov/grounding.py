# cython: language_level=3
"""Holds the evidence, and grounds the rules for one blob at a time."""

from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any

from ..errors import FovealError
from .cases import RuleCase
from .factors import Factor
from .rules import Rule, Rules
from .values import Atom

MAX_ATOMS = 512  # about one blob
MAX_MATCHES = 20_000  # of one case of one rule, for one blob

# The linked blob, if any, the factor, and how strongly its evidence holds.
Grounding = tuple[str | None, Factor, float]


class Evidence:
    """Each blob's atoms, and who mentions whom."""

    def __init__(self, rules: Rules) -> None:
        self.atoms: dict[str, tuple[Atom, ...]] = {}
        self.mentioners: dict[str, list[str]] = {}
        self._places: dict[str, list[tuple[int, bool]]] = {}  # in `args`, and whether a blob or a person
        for (predicate, place), kind in rules.kinds.items():
            if place:
                self._places.setdefault(predicate, []).append((place - 1, kind == "blob"))

    def add(self, blob: str) -> None:
        self.atoms[blob], self.mentioners[blob] = (), []

    def replace(self, blob: str, atoms: Iterable[Atom], people: Container[str]) -> bool:
        """Keeps the atoms whose blobs and people exist, and tells whether anything changed."""
        kept = tuple([atom for atom in atoms if self._holds(blob, atom, people)])
        if kept == self.atoms[blob]:
            return False
        for other in self.mentioned(blob):
            self.mentioners[other].remove(blob)
        self.atoms[blob] = kept
        for other in self.mentioned(blob):
            self.mentioners[other].append(blob)
        return True

    def remove(self, blob: str) -> None:
        self.replace(blob, (), ())
        del self.atoms[blob]
        for other in self.mentioners.pop(blob):
            atoms = self.atoms[other]
            self.atoms[other] = tuple([a for a in atoms if blob not in a.args or blob not in self._blobs(a)])
            if len(atoms) > len(self.atoms[other]):
                self._forget_mentions(other, [atom for atom in atoms if blob in atom.args])

    def mentioned(self, blob: str) -> dict[str, None]:
        return {other: None for atom in self.atoms[blob] for other in self._blobs(atom)}

    def around(self, blob: str, reach: int) -> dict[str, None]:
        """The blob, and those within so many mentions of it."""
        found = {blob: None}
        for _ in range(reach):
            for near in list(found):
                found |= self.mentioned(near) | dict.fromkeys(self.mentioners[near])
        return found

    def _forget_mentions(self, blob: str, dropped: list[Atom]) -> None:
        """An atom that named three blobs takes its mention of the third with it."""
        for other in {other for atom in dropped for other in self._blobs(atom) if other in self.atoms}:
            if other not in self.mentioned(blob):
                self.mentioners[other].remove(blob)

    def _blobs(self, atom: Atom) -> list[str]:
        return [atom.args[place] for place, is_blob in self._places.get(atom.predicate, ()) if is_blob]

    def _holds(self, blob: str, atom: Atom, people: Container[str]) -> bool:
        predicate, args, strength = atom
        for place, is_blob in self._places.get(predicate, ()):
            if (
                place >= len(args)
                or (is_blob and args[place] == blob)
                or args[place] not in (self.atoms if is_blob else people)
            ):
                return False
        return strength > 0


def checked(atoms: Iterable[Atom]) -> tuple[Atom, ...]:
    listed = tuple(atoms)
    if len(listed) > MAX_ATOMS:
        raise FovealError(f"A blob may have at most {MAX_ATOMS} atoms of evidence, not {len(listed)}.")
    for predicate, args, strength in listed:
        if not 0 <= strength <= 1 or not isinstance(args, tuple):
            raise FovealError(f"{predicate} needs a tuple of arguments and a strength from 0 to 1.")
    return listed


class Join:
    """Finds the groundings of one case. Variables and constants are numbered slots of one list."""

    def __init__(self, rule: Rule, case: RuleCase, on_new: Callable[[Factor], None]) -> None:
        self.rule, self.case = rule, case
        self.factors: dict[tuple[str, ...], Factor] = {}
        self._on_new = on_new
        terms = [(case.blobs[0], True), *(term for atom in case.atoms for term in atom.terms)]
        slots = {term: slot for slot, term in enumerate(dict.fromkeys(terms))}
        self._start = [None if is_variable else name for name, is_variable in slots]
        self._steps = [(atom.predicate, [slots[term] for term in atom.terms]) for atom in case.atoms]
        self._blobs = [slots[name, True] for name in case.blobs]
        self._keys = [slots[name, True] for name in case.keys]
        self._linked = slots[case.linked, True] if case.linked else None

    def ground(self, blob: str, evidence: Evidence, found: list[Grounding]) -> bool:
        """Adds to `found`, unless there are too many."""
        start = self._start.copy()
        start[0] = blob
        matches = [(start, 1.0)]
        for predicate, slots in self._steps:
            longer: list[tuple[list[str | None], float]] = []
            for values, strength in matches:
                for holder in self._holders(values, slots, evidence):
                    for name, args, held in evidence.atoms[holder]:
                        if name == predicate and (unified := _unify(values, slots, holder, args)):
                            longer.append((unified, strength * held))
                    if len(longer) > MAX_MATCHES:
                        return False
            matches = longer
        for values, strength in matches:
            if len(self._blobs) < 3 or len({values[slot] for slot in self._blobs}) == 3:
                linked = None if self._linked is None else values[self._linked]
                found.append((linked, self._factor(tuple([values[slot] for slot in self._keys])), strength))
        return True

    def _holders(self, values: list[Any], slots: list[int], evidence: Evidence) -> Sequence[str]:
        if values[slots[0]] is not None:
            return (values[slots[0]],)
        return evidence.mentioners[
            next(values[s] for s in slots if s in self._blobs and values[s] is not None)
        ]

    def _factor(self, constants: tuple[Any, ...]) -> Factor:
        factor = self.factors.get(constants)
        if factor is None:
            factor = self.factors[constants] = Factor(self.rule, self.case, constants)
            self._on_new(factor)
        return factor


def _unify(values: list[Any], slots: list[int], holder: str, args: tuple[str, ...]) -> list[Any] | None:
    if len(args) + 1 != len(slots):
        return None
    unified = values.copy()
    unified[slots[0]] = holder
    for index in range(len(args)):
        slot = slots[index + 1]
        if unified[slot] is None:
            unified[slot] = args[index]
        elif unified[slot] != args[index]:
            return None
    return unified
