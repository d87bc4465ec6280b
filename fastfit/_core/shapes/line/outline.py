"""Lines as they are drawn."""

from typing import Any

import numpy as np

from fastfit._core.shapes.outline import OVERHANG, Floats


def outline(lines: Any, low: Floats, high: Floats, view: Floats | None) -> Floats:
    """Return the part of each line that lies beside its box."""
    if lines.endpoints is not None:
        return np.reshape(lines.endpoints, (-1, 2, 2))
    point, direction = lines.point.reshape(-1, 2), lines.direction.reshape(-1, 2)
    if view is None:
        view = point + np.multiply.outer([-1, 1], np.ones_like(point))
    low, high = np.where(low == low, low, view[0]), np.where(low == low, high, view[1])
    # Span the axis that the line is nearer to. A regression spans x, for y's unit may differ.
    steep = (np.abs(direction[:, 1]) > direction[:, 0]) & (lines.method not in ("ols", "theil-sen"))
    along = np.arange(len(point)), steep.astype(np.intp)
    ends = np.column_stack([low[along], high[along]])
    ends += np.diff(ends) * [-OVERHANG, OVERHANG]
    reach = (ends - point[along][:, None]) / direction[along][:, None]
    segments: Floats = point[:, None] + reach[..., None] * direction[:, None]
    return segments
