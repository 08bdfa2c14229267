"""Markov logic: rules, lazy grounding, residual belief propagation and weight learning."""

from .learning import WeightFit, learn_weights
from .network import Network
from .rules import Rules
from .values import UNKNOWN, Atom, Belief, Reason, Snapshot
from .weights import Weights, without_person

__all__ = [
    "UNKNOWN",
    "Atom",
    "Belief",
    "Network",
    "Reason",
    "Rules",
    "Snapshot",
    "WeightFit",
    "Weights",
    "learn_weights",
    "without_person",
]
