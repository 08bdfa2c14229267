"""Turns similarities and cues into the atoms that the rules read."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..markov import Atom
from .exclusion import Claim
from .frontend import Floats
from .gallery import FLOOR, Gallery
from .looks import CLEAR, Look
from .sighting import Sighting
from .table import LookTable

LINKS = frozenset({"Repeated", "SimilarFace", "SimilarTorso"})
LIKEST, CLEARER, DRESSED = 1, 6, 4  # links of each kind
_LEAD, _HIGH = 0.15, 0.7  # a plain lead in quality, and the quality from which any lead will do
CLOTHES_LAST = 8 * 3600.0
_ENOUGH = math.log(4)  # log-odds beyond those against a face being any given person, for a name

# A scale starts at the value that counts for nothing, then gives the value at which each level holds in full.
Scale = tuple[float, Sequence[tuple[str, float]]]
_RESEMBLES: Scale = FLOOR, (("Faintly", 0), ("Fairly", 4), ("Closely", 8), ("Exactly", 32))
_SIMILAR_FACE: Scale = 0, (("Fairly", 3), ("Closely", 9))
_SIMILAR_TORSO: Scale = 0.9, (("Fairly", 0.95), ("Closely", 0.99))


def _levels(value: float, scale: Scale) -> list[tuple[str, float]]:
    """The one or two levels nearest to the value, with strengths that interpolate between them."""
    low, steps = scale
    below = None
    for level, high in steps:
        if value < high:
            share = round((value - low) / (high - low), 2)
            pairs = ((below, 1 - share), (level, share))
            return [(name, strength) for name, strength in pairs if name and strength > 0 and share >= 0]
        below, low = level, high
    return [(steps[-1][0], 1.0)]


def crowd(people: int) -> float:
    """The strength of `Crowd`: a tenth of the log-odds against a face being any given person.

    Even where one person is known, many faces are not theirs. The steps keep most enrolments from moving it.
    """
    return min(round(4 * math.log(people + 9)) / 40, 1.0)


def _ceiling(look: Look) -> float:
    """The most log-odds that a view can give for anybody.

    An ear or a blur holds too little of a person to name them, however alike it happens to come out.
    """
    return 10 * (look.quality / CLEAR) ** 2 if look.quality < CLEAR else math.inf


def resemblances(sighting: Sighting, gallery: Gallery) -> tuple[list[Atom], Claim | None]:
    """A sighting's atoms from the gallery, and the name that it may claim in its frame."""
    matches, most = gallery.matches(sighting.id, sighting.look), _ceiling(sighting.look)
    atoms = [
        Atom("Resembles", (level, person), strength)
        for person, match in matches.items()
        for level, strength in _levels(min(match.odds, most), _RESEMBLES)
    ]
    refused = set(sighting.not_people)
    for person, refusal in gallery.refusals(sighting.id, sighting.look).items():
        lead = (matches[person].odds if person in matches else FLOOR) - refusal.odds
        if lead < 2:
            atoms.append(Atom("Refused", (person,), min(1 - lead / 2, 1.0)))
            refused.add(person)
    # Not only the likest: what is said of one person must not depend on who else is known, or a labelled
    # face could not stand in for a stranger when weights are learned.
    recognised = [person for person, match in matches.items() if match.odds > 0]
    atoms += [Atom("Recognised", (person,)) for person in recognised]
    if not recognised or sighting.person is not None or (likest := recognised[0]) in refused:
        return atoms, None
    odds, face = matches[likest]
    look = sighting.look
    support = float(gallery.people[likest][face].vector @ look.vector) * math.sqrt(look.quality)
    return atoms, Claim(likest, support, sure=min(odds, most) > 10 * crowd(len(gallery.people)) + _ENOUGH)


def circumstances(sighting: Sighting) -> Iterator[Atom]:
    """The atoms of its cues, and of who shared its frame."""
    cues = sighting.look.cues
    yield from (Atom("InZone", (zone,)) for zone in cues.zones)
    yield from (Atom("Beside", (concept,)) for concept in cues.beside)
    if cues.time_of_day:
        yield Atom("TimeOfDay", (cues.time_of_day,))
    if cues.wears:
        yield Atom("Wears", (cues.wears,))
    yield from (Atom("SameFrame", (other,)) for other in sorted(sighting.together))


def link_atoms(sighting: Sighting, others: LookTable, cohort: Floats) -> tuple[list[Atom], tuple[str, ...]]:
    """Its links to the sightings that look or dress like it, and those that are surely the same person."""
    odds = others.odds(sighting.look, sighting.id, cohort)
    # Similarity to a named face is already counted, by Resembles.
    unnamed = np.where(others.named() | (sighting.person is not None), 0, odds)
    chance = 4 + math.log(1 + len(others) / 50) / 4  # the likest of many is alike partly by chance
    chance += 0 if sighting.look.usable else 3  # poor faces are alike in being poor
    chance += 1.5 / max(int(np.sum(unnamed > chance)), 1)  # nothing bears out a lone similarity
    # Most links go to plainly clearer faces, or unclear ones would only confirm each other's ignorance.
    quality = sighting.look.quality
    to_beat = min(quality + _LEAD, max(quality, _HIGH))
    clearer = np.where(others.qualities() > to_beat, unnamed, 0)
    alike = list(dict(others.best(unnamed, chance, LIKEST) + others.best(clearer, chance, CLEARER)).items())
    atoms = [
        Atom("SimilarFace", (other, level), strength)
        for other, value in alike
        for level, strength in _levels(value - chance, _SIMILAR_FACE)
    ]
    if alike:  # an unclear face has less similarity to be counted twice, and must not outvote clear ones
        atoms.append(Atom("Repeated", (), round(quality * min((alike[0][1] - chance) / 3, 1.0), 2)))
    if sighting.dated and sighting.look.cues.torso:
        dressed = others.dressed_like(sighting.look, sighting.time, CLOTHES_LAST) * (odds > 0)
        atoms += [
            Atom("SimilarTorso", (other, level), strength)
            for other, value in others.best(dressed, _SIMILAR_TORSO[0], DRESSED)
            for level, strength in _levels(value, _SIMILAR_TORSO)
        ]
    return atoms, tuple(other for other, value in alike if value > math.log(len(others) + 50) + 1.5)
