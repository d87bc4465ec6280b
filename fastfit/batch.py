"""Fit one shape to each of many groups of points, in one call."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from fastfit._core.data.grouping import gather
from fastfit._core.drivers.batch import Plan
from fastfit._core.results.many import Shapes
from fastfit._types import CircleMethod, EllipseMethod, LineMethod, NanPolicy, Radius, Seed
from fastfit.shapes import Circles, Ellipses, Lines

Many = TypeVar("Many", bound=Shapes[Any])
ERRORS = ("sigma_x", "sigma_y", "correlation")


def _run(
    kind: type[Many], points: tuple[Any, ...], method: Any, weights: Any, errors: Any, *options: Any
) -> Many:
    """`points` is (x, y, groups, offsets), and `options` are the rest of a Plan's arguments."""
    x, y, labels, offsets = points
    extras = {} if weights is None else {"weights": weights}
    if errors is not None:
        extras = {name: 0.0 if e is None else e for name, e in zip(ERRORS, errors, strict=True)}
    groups = gather(x, y, extras, labels, offsets, options[-2])
    if not groups.columns[0].size and kind._descriptor.dimension == 3:  # an empty list has no width
        groups = groups._replace(columns=[groups.columns[0]] * (3 + len(extras)), masks=[])
    kind = kind._for_dimension(len(groups.columns) - len(extras))
    plan = Plan(kind._descriptor, y is None, method, weights, errors, *options)
    table, inliers = plan.run(groups)
    if inliers is None and groups.keys is None:
        return kind(table, plan.method)
    if inliers is None or groups.offsets is None:
        return kind(table, plan.method, {"keys": groups.keys, "inliers": inliers})
    order = groups.order()
    if order is not None:
        inliers[order] = inliers.copy()
    spans = np.column_stack([groups.offsets[:-1], groups.offsets[1:]])
    by_point = {"inliers": inliers, "order": order}
    return kind(table, plan.method, {"keys": groups.keys, "span": spans}, by_point)


def fit_lines(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    offsets: ArrayLike | None = None,
    method: LineMethod | None = None,
    weights: ArrayLike | None = None,
    sigma_x: ArrayLike | None = None,
    sigma_y: ArrayLike | None = None,
    correlation: ArrayLike | None = None,
    through: ArrayLike | None = None,
    robust: bool = False,
    threshold: float | None = None,
    nan_policy: NanPolicy = "raise",
    seed: Seed = 0,
) -> Lines:
    """Fit a line to each group of points. Each row equals `fit_line` on that group.

    Parameters
    ----------
    x, y : array_like
        Stacked arrays with the points along the last axis, whose leading axes broadcast; or one
        array of shape (..., n, 2); or a list of groups, such as `cv2.findContours` returns; or
        flat points with `groups` or `offsets`.
    groups : array_like, optional
        A label of any type for each point, in any order. Rows follow the sorted `keys`.
    offsets : array_like, optional
        k + 1 indices from 0 to n: group i is the points from ``offsets[i]`` to ``offsets[i + 1]``.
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
    errors = None
    if not (sigma_x is None and sigma_y is None and correlation is None):
        errors = sigma_x, sigma_y, correlation
    options = through, robust, threshold, nan_policy, seed
    return _run(Lines, (x, y, groups, offsets), method, weights, errors, *options)


def fit_circles(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    offsets: ArrayLike | None = None,
    method: CircleMethod = "geometric",
    weights: ArrayLike | None = None,
    radius: Radius = None,
    robust: bool = False,
    threshold: float | None = None,
    nan_policy: NanPolicy = "raise",
    seed: Seed = 0,
) -> Circles:
    """Fit a circle to each group of points. Each row equals `fit_circle` on that group.

    Parameters
    ----------
    x, y, groups, offsets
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
    return _run(Circles, (x, y, groups, offsets), method, weights, None, *options)


def fit_ellipses(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    offsets: ArrayLike | None = None,
    method: EllipseMethod = "geometric",
    weights: ArrayLike | None = None,
    robust: bool = False,
    threshold: float | None = None,
    nan_policy: NanPolicy = "raise",
    seed: Seed = 0,
) -> Ellipses:
    """Fit an ellipse to each group of points. Each row equals `fit_ellipse` on that group.

    Parameters
    ----------
    x, y, groups, offsets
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
    return _run(Ellipses, (x, y, groups, offsets), method, weights, None, *options)
