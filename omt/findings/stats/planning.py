"""How many answers to code."""

import math

_Z = 1.959964


def margin_of_error(size: int, variance: float, population: int, floor: float = 0) -> float:
    """Half the width of a 95% interval. `variance` is that of one answer's residual, and `floor`
    what is left of the figure's own when everything is coded."""
    each = (1 - size / population) / size
    return _Z * math.sqrt(variance * each + floor + (_Z * each / 2) ** 2)
