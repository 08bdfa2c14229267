"""Limited-memory BFGS, which is all that weight learning needs of an optimisation library."""

from collections import deque
from collections.abc import Callable

import numpy as np

from .factors import Floats

MAX_STEPS = 80
MEMORY = 12
ENOUGH = 1e-5  # relative gain of a step


def minimise(objective: Callable[[Floats], tuple[float, Floats]], start: Floats) -> Floats:
    """`objective` gives a value and its gradient."""
    point = start
    value, gradient = objective(point)
    history: deque[tuple[Floats, Floats]] = deque(maxlen=MEMORY)
    for _ in range(MAX_STEPS):
        step = -_scaled(gradient, history)
        for _ in range(20):
            new_value, new_gradient = objective(point + step)
            if new_value <= value + 1e-4 * (gradient @ step):
                break
            step /= 2
        else:
            break
        if step @ (new_gradient - gradient) > 1e-12:
            history.append((step, new_gradient - gradient))
        gain, point, value, gradient = value - new_value, point + step, new_value, new_gradient
        if gain <= ENOUGH * value:
            break
    return point


def _scaled(gradient: Floats, history: deque[tuple[Floats, Floats]]) -> Floats:
    """The gradient times the inverse Hessian that recent steps imply."""
    if not history:
        return gradient / max(1.0, float(np.linalg.norm(gradient)))
    result, shares = gradient.copy(), []
    for step, change in reversed(history):
        shares.append(step @ result / (step @ change))
        result -= shares[-1] * change
    step, change = history[-1]
    result *= step @ change / (change @ change)
    for (step, change), share in zip(history, reversed(shares), strict=True):
        result += step * (share - change @ result / (step @ change))
    return result
