"""How many answers to code."""

import math

_Z = 1.959964


def margin_of_error(size: int, variance: float, population: int, floor: float = 0) -> float:
    """Half the width of a 95% interval. `variance` is that of one answer's residual, and `floor`
    what is left of the figure's own when everything is coded."""
    each = (1 - size / population) / size
    return _Z * math.sqrt(variance * each + floor + (_Z * each / 2) ** 2)


def sample_size(margin: float, variance: float, population: int, floor: float = 0) -> int:
    """The fewest answers whose `margin_of_error` is within `margin`; all, if none is."""
    left = max(0.0, margin**2 - _Z**2 * floor)
    each = 2 * (math.sqrt(variance**2 + left) - variance) / _Z**2
    return min(population, math.ceil(1 / (each + 1 / population)))
