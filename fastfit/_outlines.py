"""The geometry of a plot: which points belong to which shape, and each shape as a polyline."""

from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastfit._core.data.arranging import arrange, choose_axis
from fastfit._core.data.times import seconds, times_of
from fastfit._core.results.many import Shapes
from fastfit._core.results.rows import rows_of_keys
from fastfit._core.shapes.outline import VERTICES
from fastfit._curves import Curves
from fastfit._types import Floats


class Cloud(NamedTuple):
    """The points that can be drawn."""

    points: Floats  # (n, 2), or (n, 3) in space
    rows: NDArray[np.intp]  # of each point's shape, or -1
    inliers: NDArray[np.bool_]

    def bounds(self, count: int) -> tuple[Floats, Floats]:
        """Return the box around each of so many shapes' inliers; NaN if it has none."""
        used = self.inliers & (self.rows >= 0)
        low, high = np.full((2, self.points.shape[1], count), np.nan)
        for axis, values in enumerate(self.points[used].T):
            np.fmin.at(low[axis], self.rows[used], values)
            np.fmax.at(high[axis], self.rows[used], values)
        return low.T, high.T


def is_several(result: Any) -> bool:
    return hasattr(result, "status")


def dimension_of(result: Any) -> int:
    return 2 if isinstance(result, Curves) else int(result._descriptor.dimension)


def _in_seconds(x: Any) -> Any:
    if isinstance(x, list | tuple) and x and np.ndim(x[0]):
        return [*map(_in_seconds, x)]
    return x if (times := times_of(x)) is None else seconds(times)


def _rows_of_points(result: Any, found: Any) -> NDArray[np.intp]:
    size = found.columns[0].size
    if not is_several(result):
        return np.zeros(size, np.intp)
    if isinstance(result, Shapes) and result.labels is not None:
        return result.labels.astype(np.intp)
    if found.keys is not None and result.keys is not None:  # the result may be a selection
        rows = rows_of_keys(result.keys, found.keys)
    elif found.shape == result.shape:
        rows = np.arange(result.status.size)
    else:
        return np.full(size, -1)
    sizes = found.columns[0].shape[-1] if found.offsets is None else np.diff(found.offsets)
    return np.repeat(rows, sizes)


def cloud_of(result: Any, x: Any, y: Any, groups: Any, offsets: Any, axis: Any) -> Cloud:
    """Match the points, in any form that a fit takes, to the result's shapes and inliers."""
    dimension = dimension_of(result)
    if x is None:
        if not (y is None and groups is None and offsets is None):
            raise ValueError("y, groups and offsets need x")
        return Cloud(np.empty((0, dimension)), np.empty(0, np.intp), np.empty(0, bool))
    axis = choose_axis(x, y, axis)
    found = arrange(_in_seconds(x), y, {}, groups, offsets, axis, "omit")
    if len(found.columns) != dimension:
        raise ValueError(f"the result's points have {dimension} coordinates, but these do not")
    points = np.stack(found.columns, axis=-1, dtype=float).reshape(-1, dimension)
    flags = getattr(result, "inliers", None)
    if flags is not None and axis is not None:
        flags = np.moveaxis(flags, axis, -1)
    inliers = np.ones(len(points), bool) if flags is None else flags.ravel()
    if len(inliers) != len(points):
        raise ValueError(f"the result is of {len(inliers)} points, but {len(points)} were given")
    rows, order = _rows_of_points(result, found), found.order()
    if order is not None:
        inliers = inliers[order]
        rows = rows if getattr(result, "labels", None) is None else rows[order]
    shown = np.isfinite(points).all(axis=1)
    for mask in found.masks:
        shown &= ~mask.ravel()
    return Cloud(points[shown], rows[shown], inliers[shown])


def outlines_of(result: Any, cloud: Cloud, view: Floats | None) -> Floats:
    """Return (shapes, vertices, coordinates). `view` is a box for shapes with no points."""
    if len(cloud.points):
        view = np.array([cloud.points.min(axis=0), cloud.points.max(axis=0)])
    low, high = cloud.bounds(result.status.size if is_several(result) else 1)
    if isinstance(result, Curves):
        own = np.stack([result._low, result._high], -1) + np.expand_dims(result._origin, -1)
        is_own = is_several(result) or result._details.inliers is not None
        ends = own if view is None or is_own else view[:, 0]
        x = np.linspace(ends[..., 0], ends[..., 1], VERTICES, axis=-1)
        return np.stack([x, result.predict(x)], axis=-1).reshape(-1, VERTICES, 2)
    folder = type(result._descriptor).__module__.rpartition(".")[0]
    outlines: Floats = import_module(f"{folder}.outline").outline(result, low, high, view)
    return outlines


def band_of(result: Any, outlines: Floats) -> tuple[Floats, Floats] | None:
    """Return x, and the (low, high) of y there, along one regression; or None."""
    if is_several(result) or not hasattr(result, "predict_interval"):
        return None
    if isinstance(result, Curves):
        if result._details.factor is None:
            return None
    elif result.method in ("orthogonal", "zone") or np.isinf(result.slope):
        return None
    x = np.linspace(outlines[0, 0, 0], outlines[0, -1, 0], VERTICES)
    ends = result.predict_interval(x)
    return (x, ends) if np.isfinite(ends).all() else None
