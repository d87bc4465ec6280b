"""Circles as they are drawn."""

from typing import Any

import numpy as np

from fastfit._core.shapes.outline import OVERHANG, Floats, steps

# A circle over this many times the size of its points would dwarf them: only their arc is drawn.
FLATTEST_WHOLE = 3


def outline(circles: Any, low: Floats, high: Floats, view: Floats | None) -> Floats:
    center, radius = circles.center.reshape(-1, 2), np.reshape(circles.radius, (-1, 1))
    size = np.hypot(*(high - low).T)[:, None]
    toward = (low + high) / 2 - center
    is_flat = radius > FLATTEST_WHOLE * size
    middle = np.where(is_flat, np.arctan2(toward[:, 1:], toward[:, :1]), 0)
    half = np.where(is_flat, (0.5 + OVERHANG) * size / radius, np.pi)
    angle = middle + half * steps(len(center))
    spokes = radius[..., None] * np.stack([np.cos(angle), np.sin(angle)], -1)
    arcs: Floats = center[:, None] + spokes
    return arcs
