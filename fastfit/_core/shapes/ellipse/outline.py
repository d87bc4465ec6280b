"""Ellipses as they are drawn."""

from typing import Any

import numpy as np

from fastfit._core.shapes.outline import Floats, steps


def outline(ellipses: Any, low: Floats, high: Floats, view: Floats | None) -> Floats:
    """Return each whole ellipse."""
    center, (major, minor) = (
        ellipses.center.reshape(-1, 1, 2),
        ellipses.axes.reshape(-1, 2, 1).swapaxes(0, 1),
    )
    turn = np.pi * steps(len(center))
    spokes = major * np.cos(turn) + 1j * minor * np.sin(turn)
    spokes = spokes * np.exp(1j * np.reshape(ellipses.angle, (-1, 1)))
    rims: Floats = center + np.stack([spokes.real, spokes.imag], axis=-1)
    return rims
