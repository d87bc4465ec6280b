"""Spheres as they are drawn."""

from typing import Any

import numpy as np

from fastfit._core.shapes.outline import Floats
from fastfit._core.shapes.space.wires import joined, ring


def outline(spheres: Any, low: Floats, high: Floats, view: Floats | None) -> Floats:
    """Return three great circles of each sphere."""
    center, axes = spheres.center.reshape(-1, 1, 3), np.eye(3)
    return joined(*(ring(center, spheres.radius, axes[k - 1], axes[k]) for k in range(3)))
