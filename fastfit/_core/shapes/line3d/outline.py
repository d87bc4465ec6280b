"""Lines in space as they are drawn."""

from typing import Any

from fastfit._core.shapes.outline import Floats
from fastfit._core.shapes.space.wires import reach


def outline(lines: Any, low: Floats, high: Floats, view: Floats | None) -> Floats:
    """Return the part of each line that lies beside its box."""
    point: Floats = lines.point.reshape(-1, 1, 3)
    return point + reach(point, lines.direction.reshape(-1, 1, 3), low, high, 1)
