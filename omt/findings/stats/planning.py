"""How many answers to code."""

import math

_Z = 1.959964


def margin_of_error(size: int, variance: float, population: int) -> float:
    """Half the width of a rate's 95% interval. `variance` is that of one answer's residual."""
    each = (1 - size / population) / size
    return _Z * math.sqrt(variance * each + (_Z * each / 2) ** 2)


def sample_size(margin: float, variance: float, population: int) -> int:
    """The fewest answers whose `margin_of_error` is within `margin`."""
    each = 2 * (math.sqrt(variance**2 + margin**2) - variance) / _Z**2
    return min(population, math.ceil(1 / (each + 1 / population)))
