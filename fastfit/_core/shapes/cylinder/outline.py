"""Cylinders as they are drawn."""

from typing import Any

import numpy as np

from fastfit._core.shapes.outline import Floats
from fastfit._core.shapes.space.wires import frames, joined, reach, ring


def outline(cylinders: Any, low: Floats, high: Floats, view: Floats | None) -> Floats:
    """Return a ring at each end of each box, and four lines between them."""
    point, radius = cylinders.point.reshape(-1, 1, 3), np.reshape(cylinders.radius, (-1, 1, 1))
    first, second, along = frames(cylinders.direction)
    ends = point + reach(point, along, low, high, radius)
    rings = (ring(ends[:, [end]], radius, first, second) for end in (0, 1))
    return joined(*rings, *(ends + radius * side for side in (first, second, -first, -second)))
