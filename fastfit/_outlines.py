"""The geometry of a plot: which points belong to which shape, and each shape as a polyline."""

from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastfit._core.data.grouping import gather
from fastfit._core.results.many import Shapes
from fastfit._core.shapes.outline import VERTICES
from fastfit._types import Floats
from fastfit.polynomial import PolynomialFit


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
    if not isinstance(result, Shapes):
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
    found = gather(x, y, {}, groups, offsets).in_order()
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


def outlines_of(result: Any, cloud: Cloud, view: Floats | None) -> Floats:
    """Return (shapes, vertices, 2). `view` is a box for the shapes that have no points."""
    if len(cloud.points):
        view = np.array([cloud.points.min(axis=0), cloud.points.max(axis=0)])
    if isinstance(result, PolynomialFit):
        first, last = result.polynomial.domain if view is None else view[:, 0]
        x = np.linspace(first, last, VERTICES)
        return np.column_stack([x, result.predict(x)])[None]
    low, high = cloud.bounds(result.status.size if isinstance(result, Shapes) else 1)
    folder = type(result._descriptor).__module__.rpartition(".")[0]
    outlines: Floats = import_module(f"{folder}.outline").outline(result, low, high, view)
    return outlines
