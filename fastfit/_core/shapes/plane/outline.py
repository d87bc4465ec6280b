"""Planes as they are drawn."""

from typing import Any

from fastfit._core.shapes.outline import Floats
from fastfit._core.shapes.space.wires import frames, joined, reach


def outline(planes: Any, low: Floats, high: Floats, view: Floats | None) -> Floats:
    """Return a rectangle over each box, with a cross through it."""
    point, (first, second, _) = planes.point.reshape(-1, 1, 3), frames(planes.normal)
    long, wide = (reach(point, side, low, high, 1) for side in (first, second))
    return joined(*(
        point + ends + others[:, :1] * (1 - share) + others[:, 1:] * share
        for ends, others in ((long, wide), (wide, long))
        for share in (0, 0.5, 1)
    ))  # fmt: skip
