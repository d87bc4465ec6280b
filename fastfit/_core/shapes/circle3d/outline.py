"""Circles in space as they are drawn."""

from typing import Any

from fastfit._core.shapes.outline import Floats
from fastfit._core.shapes.space.wires import frames, ring


def outline(circles: Any, low: Floats, high: Floats, view: Floats | None) -> Floats:
    """Return each whole circle."""
    return ring(circles.center.reshape(-1, 1, 3), circles.radius, *frames(circles.normal)[:2])
