"""Fit one shape to each of many groups of points, in one call."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from fastfit._core.data.arranging import arrange, choose_axis
from fastfit._core.data.timelines import timeline_of
from fastfit._core.data.times import latest, times_of
from fastfit._core.drivers.batch import Plan
from fastfit._core.results.many import Shapes
from fastfit._core.results.table import Table
from fastfit._core.shapes.line.fields import TIME_FLAGS
from fastfit._inference import inference
from fastfit._regression import in_seconds, through_point
from fastfit._types import (
    CircleMethod,
    EllipseMethod,
    Errors,
    Floats,
    Labels,
    NanPolicy,
    Radius,
    Seed,
    TrendMethod,
)
from fastfit.shapes import Circles, Ellipses, Lines

Many = TypeVar("Many", bound=Shapes[Any])
ERRORS = ("sigma_x", "sigma_y", "correlation")


def _run(
    kind: type[Many], points: tuple[Any, ...], method: Any, weights: Any, errors: Any, *options: Any
) -> Many:
    """`points` is (x, y, groups, offsets, axis); `options` are the rest of a Plan's arguments."""
    x, y, labels, offsets, axis = points
    axis = choose_axis(x, y, axis)
    extras = {} if weights is None else {"weights": weights}
    if errors is not None:
        extras = {name: 0.0 if e is None else e for name, e in zip(ERRORS, errors, strict=True)}
    groups = arrange(x, y, extras, labels, offsets, axis, options[-2])
    if not groups.columns[0].size and kind._descriptor.dimension == 3:  # an empty list has no width
        groups = groups._replace(columns=[groups.columns[0]] * (3 + len(extras)), masks=[])
    kind = kind._for_dimension(len(groups.columns) - len(extras))
    plan = Plan(kind._descriptor, y is None, method, weights, errors, *options)
    table, inliers = plan.run(groups)
    if inliers is None and groups.keys is None:
        return kind(table, plan.method)
    if inliers is None or groups.offsets is None:
        rows = {"keys": groups.keys, "inliers": inliers}
        return kind(table, plan.method, rows, None if axis is None else {"axis": np.array(axis)})
    order = groups.order()
    if order is not None:
        inliers[order] = inliers.copy()
    spans = np.column_stack([groups.offsets[:-1], groups.offsets[1:]])
    by_point = {"inliers": inliers, "order": order}
    return kind(table, plan.method, {"keys": groups.keys, "span": spans}, by_point)


def _set_all_in_time(lines: Any, origin: Floats, kind: str) -> None:
    """Finish lines that were fitted to the seconds after their origins, as `set_in_time` does."""
    columns = lines._table.by_name()
    columns["flags"] |= TIME_FLAGS[kind]
    if np.any(origin):
        x = columns["x"] + origin
        rounded_off = columns["x"] - (x - origin)
        level = columns["level"] + columns.get("normal_x", -columns["slope"]) * rounded_off
        lines._table = Table.of_columns(lines._descriptor, columns | {"x": x, "level": level})


def fit_lines(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    groups: Labels | None = None,
    offsets: ArrayLike | None = None,
    axis: int | str | None = None,
    method: TrendMethod | None = None,
    weights: ArrayLike | None = None,
    sigma_x: ArrayLike | None = None,
    sigma_y: ArrayLike | None = None,
    correlation: ArrayLike | None = None,
    through: ArrayLike | None = None,
    robust: bool = False,
    threshold: float | None = None,
    errors: Errors = "classical",
    lags: int | None = None,
    level: float | None = None,
    nan_policy: NanPolicy = "raise",
    seed: Seed = 0,
) -> Lines:
    """Fit a line to each group of points, as `fit_line` would, to within rounding.

    Parameters
    ----------
    x, y : array_like
        Stacked arrays with the points along the last axis, whose leading axes broadcast; or one
        array of shape (..., n, 2); or a list of groups, such as `cv2.findContours` returns; or
        flat points with `groups` or `offsets`. x may hold dates or durations.
    groups : array_like, optional
        A label of any type for each point, in any order. Rows follow the sorted `keys`. Several
        columns of labels, as a list, a dict or a data frame, give keys that are records.
    offsets : array_like, optional
        k + 1 indices from 0 to n: group i is the points from ``offsets[i]`` to ``offsets[i + 1]``.
    axis : int or str, optional
        The axis of stacked arrays that holds the points, by its number or its xarray name. An x or
        weights of one dimension run along it. By default it is the one that x names, or the last.
    errors, lags, level
        As for `fit_line`.
    method, weights, sigma_x, sigma_y, correlation, through, robust, threshold, nan_policy, seed
        As for `fit_line`. So x and y give y on x, and arrays of points perpendicular distances.
        Weights and sigmas are laid out like the points. Every group starts from the same seed.

    Returns
    -------
    Lines
        A group that fixes no line has a row of NaN and a `status` that says why.

    Examples
    --------
    >>> import fastfit as ff
    >>> ff.fit_lines([0, 1, 2], [[1, 3, 5], [4, 3, 2]]).slope
    array([ 2., -1.])
    >>> lines = ff.fit_lines([0, 0, 1, 1, 5], [0, 0, 2, 3, 5], groups=["b", "a", "b", "a", "c"])
    >>> lines.keys.tolist(), lines.slope.tolist(), ff.Status(lines.status[2]).name
    (['a', 'b', 'c'], [3.0, 2.0, nan], 'TOO_FEW_POINTS')
    """
    sigmas: Any = None
    if not (sigma_x is None and sigma_y is None and correlation is None):
        sigmas = sigma_x, sigma_y, correlation
    way: Any = method
    is_plain = method is None or method == "ols" or method == "orthogonal"
    if not (is_plain and errors == "classical" and lags is None and level is None):
        way = inference(method, errors, lags, level, y is None, (weights, sigmas, through, robust))
    options = robust, threshold, nan_policy, seed
    try:
        return _run(Lines, (x, y, groups, offsets, axis), way, weights, sigmas, through, *options)
    except TypeError:  # x may hold times; checking only now keeps plain fits fast
        axis, origin = choose_axis(x, y, axis), None
        if through is not None:  # its time is then the origin of every group
            start = times_of(through_point(through)[0])
            origin = 0.0 if start is None else float(latest(start))
        if (timeline := timeline_of(x, y, groups, offsets, axis, origin)) is None:
            raise
    sigmas, through = in_seconds(sigmas, through, origin or 0.0, timeline.kind)
    points = timeline.seconds, y, groups, offsets, axis
    lines = _run(Lines, points, way, weights, sigmas, through, *options)
    _set_all_in_time(lines, timeline.origin, timeline.kind)
    return lines


def fit_circles(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    groups: Labels | None = None,
    offsets: ArrayLike | None = None,
    axis: int | str | None = None,
    method: CircleMethod = "geometric",
    weights: ArrayLike | None = None,
    radius: Radius = None,
    robust: bool = False,
    threshold: float | None = None,
    nan_policy: NanPolicy = "raise",
    seed: Seed = 0,
) -> Circles:
    """Fit a circle to each group of points, as `fit_circle` would, to within rounding.

    Parameters
    ----------
    x, y, groups, offsets, axis
        As for `fit_lines`.
    method, weights, radius, robust, threshold, nan_policy, seed
        As for `fit_circle`. Weights are laid out like the points. Every group starts from the
        same seed.

    Returns
    -------
    Circles
        A group that fixes no circle has a row of NaN and a `status` that says why.

    Examples
    --------
    >>> import fastfit as ff
    >>> contours = [[(0, 0), (6, 0), (0, 8)], [(1, 0), (0, 1), (-1, 0), (0, -1)]]
    >>> ff.fit_circles(contours).radius
    array([5., 1.])
    """
    options = radius, robust, threshold, nan_policy, seed
    return _run(Circles, (x, y, groups, offsets, axis), method, weights, None, *options)


def fit_ellipses(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    groups: Labels | None = None,
    offsets: ArrayLike | None = None,
    axis: int | str | None = None,
    method: EllipseMethod = "geometric",
    weights: ArrayLike | None = None,
    robust: bool = False,
    threshold: float | None = None,
    nan_policy: NanPolicy = "raise",
    seed: Seed = 0,
) -> Ellipses:
    """Fit an ellipse to each group of points, as `fit_ellipse` would, to within rounding.

    Parameters
    ----------
    x, y, groups, offsets, axis
        As for `fit_lines`.
    method, weights, robust, threshold, nan_policy, seed
        As for `fit_ellipse`. Weights are laid out like the points. Every group starts from the
        same seed.

    Returns
    -------
    Ellipses
        A group that fixes no ellipse has a row of NaN and a `status` that says why.

    Examples
    --------
    >>> import fastfit as ff
    >>> contours = [[(10, 0), (8, 3), (0, 5), (-6, 4), (0, -5)], [(0, 0), (1, 1)]]
    >>> ff.fit_ellipses(contours).axes.round(9).tolist()
    [[10.0, 5.0], [nan, nan]]
    """
    options = None, robust, threshold, nan_policy, seed
    return _run(Ellipses, (x, y, groups, offsets, axis), method, weights, None, *options)
