"""The geometry of a plot: which points belong to which shape, and each shape as a polyline."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastfit._core.data.grouping import gather
from fastfit._types import Floats
from fastfit.circle import Circle
from fastfit.line import Line
from fastfit.polynomial import PolynomialFit
from fastfit.shapes import Circles, Lines

# A line runs on past its points by this share of their extent.
OVERHANG = 0.03
# A circle over this many times the size of its points would dwarf them: only their arc is drawn.
FLATTEST_WHOLE = 3
# A curve's vertices, and fewer where there are so many curves that none is seen closely.
VERTICES, FEW_VERTICES, MANY_CURVES = 361, 25, 2000


class Cloud(NamedTuple):
    """The points that can be drawn."""

    points: Floats  # (n, 2)
    rows: NDArray[np.intp]  # of each point's shape, or -1
    inliers: NDArray[np.bool_]

    def bounds(self, count: int) -> tuple[Floats, Floats]:
        """Return the box around each of so many shapes' inliers; NaN if it has none."""
        used = self.inliers & (self.rows >= 0)
        low, high = np.full((2, 2, count), np.nan)
        for axis, values in enumerate(self.points[used].T):
            np.fmin.at(low[axis], self.rows[used], values)
            np.fmax.at(high[axis], self.rows[used], values)
        return low.T, high.T


def _rows_of_points(result: Any, found: Any) -> NDArray[np.intp]:
    size = found.columns[0].size
    if not isinstance(result, (Lines, Circles)):
        return np.zeros(size, np.intp)
    if result.labels is not None:
        return result.labels.astype(np.intp)
    if found.keys is not None and result.keys is not None:  # the result may be a selection
        places = {key: row for row, key in enumerate(result.keys.tolist())}
        rows = np.array([places.get(key, -1) for key in found.keys.tolist()], np.intp)
    elif found.shape == result.shape:
        rows = np.arange(result.status.size)
    else:
        return np.full(size, -1)
    sizes = found.columns[0].shape[-1] if found.offsets is None else np.diff(found.offsets)
    return np.repeat(rows, sizes)


def cloud_of(result: Any, x: Any, y: Any, groups: Any, offsets: Any) -> Cloud:
    """Match the points, in any form that a fit takes, to the result's shapes and inliers."""
    if x is None:
        if not (y is None and groups is None and offsets is None):
            raise ValueError("y, groups and offsets need x")
        return Cloud(np.empty((0, 2)), np.empty(0, np.intp), np.empty(0, bool))
    found = gather(x, y, {}, groups, offsets)
    points = np.stack(found.columns, axis=-1, dtype=float).reshape(-1, 2)
    flags = getattr(result, "inliers", None)
    inliers = np.ones(len(points), bool) if flags is None else flags.ravel()
    if len(inliers) != len(points):
        raise ValueError(f"the result is of {len(inliers)} points, but {len(points)} were given")
    rows, order = _rows_of_points(result, found), found.order()
    if order is not None:
        inliers = inliers[order]
        rows = rows if getattr(result, "labels", None) is None else rows[order]
    shown = np.isfinite(points[:, 0]) & np.isfinite(points[:, 1])
    for mask in found.masks:
        shown &= ~mask.ravel()
    return Cloud(points[shown], rows[shown], inliers[shown])


def _segments(lines: Line | Lines, low: Floats, high: Floats) -> Floats:
    """Return the part of each line that lies beside its box."""
    if lines.endpoints is not None:
        return lines.endpoints.reshape(-1, 2, 2)
    point, direction = lines.point.reshape(-1, 2), lines.direction.reshape(-1, 2)
    # Walk the axis that the line is nearer to; y on x walks x, for its units may differ.
    steep = (np.abs(direction[:, 1]) > direction[:, 0]) & (lines.method != "ols")
    along = np.arange(len(point)), steep.astype(np.intp)
    ends = np.column_stack([low[along], high[along]])
    ends += np.diff(ends) * [-OVERHANG, OVERHANG]
    reach = (ends - point[along][:, None]) / direction[along][:, None]
    return point[:, None] + reach[..., None] * direction[:, None]


def _arcs(circles: Circle | Circles, low: Floats, high: Floats) -> Floats:
    center, radius = circles.center.reshape(-1, 2), np.reshape(circles.radius, (-1, 1))
    size = np.hypot(*(high - low).T)[:, None]
    toward = (low + high) / 2 - center
    is_flat = radius > FLATTEST_WHOLE * size
    middle = np.where(is_flat, np.arctan2(toward[:, 1:], toward[:, :1]), 0)
    half = np.where(is_flat, (0.5 + OVERHANG) * size / radius, np.pi)
    steps = np.linspace(-1, 1, VERTICES if len(center) < MANY_CURVES else FEW_VERTICES)
    angle = middle + half * steps
    spokes: Floats = radius[..., None] * np.stack([np.cos(angle), np.sin(angle)], -1)
    return center[:, None] + spokes


def outlines_of(result: Any, cloud: Cloud, view: Floats | None) -> Floats:
    """Return (shapes, vertices, 2). `view` is a box for the lines that have no points."""
    count = result.status.size if isinstance(result, (Lines, Circles)) else 1
    low, high = cloud.bounds(count)
    if isinstance(result, (Circle, Circles)):
        return _arcs(result, low, high)
    if len(cloud.points):
        view = np.array([cloud.points.min(axis=0), cloud.points.max(axis=0)])
    if isinstance(result, PolynomialFit):
        first, last = result.polynomial.domain if view is None else view[:, 0]
        x = np.linspace(first, last, VERTICES)
        return np.column_stack([x, result.predict(x)])[None]
    if view is None:
        point = result.point.reshape(-1, 2)
        view = point + np.multiply.outer([-1, 1], np.ones_like(point))
    return _segments(
        result, np.where(low == low, low, view[0]), np.where(low == low, high, view[1])
    )
