"""The shipped rules, and the evidence that any rules may read."""

from importlib.resources import files

from ..markov import Rules

EVIDENCE = {
    "Beside": 2,
    "Crowd": 1,
    "InZone": 2,
    "Outshone": 2,
    "Recognised": 2,
    "Refused": 2,
    "Repeated": 1,
    "Resembles": 3,
    "SameFrame": 2,
    "SimilarFace": 3,
    "SimilarTorso": 3,
    "TimeOfDay": 2,
    "Wears": 2,
}


def builtin_rules() -> Rules:
    text = files(__package__).joinpath("builtin.rules").read_text(encoding="utf-8")
    return Rules.parse(text, "builtin.rules")
