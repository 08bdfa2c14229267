"""A measured figure beside its goal, as a cell of a table."""


def at_least(value: float, goal: float) -> str:
    """A cell that shows a figure, its goal and whether it was met."""
    return f"{value:.4g} (goal {goal:g}{'' if value >= goal else ', MISSED'})"


def at_most(value: float, goal: float) -> str:
    """Like `at_least`, for a figure that should be small."""
    return f"{value:.4g} (limit {goal:g}{'' if value <= goal else ', MISSED'})"
