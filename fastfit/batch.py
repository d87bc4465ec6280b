"""Fit one shape to each of many groups of points, in one call."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from fastfit._core.data.grouping import Groups, gather
from fastfit._core.drivers.batch import Plan
from fastfit._types import CircleMethod, LineMethod, NanPolicy, Radius, Seed
from fastfit.shapes import Circles, Lines

Many = TypeVar("Many", Lines, Circles)


def _run(kind: type[Many], plan: Plan, groups: Groups) -> Many:
    records, inliers = plan.run(groups)
    if inliers is None and groups.keys is None:
        return kind(records, plan.method)
    if inliers is None or groups.offsets is None:
        return kind(records, plan.method, {"keys": groups.keys, "inliers": inliers})
    order = groups.order()
    if order is not None:
        inliers[order] = inliers.copy()
    spans = np.column_stack([groups.offsets[:-1], groups.offsets[1:]])
    points = {"inliers": inliers, "order": order}
    return kind(records, plan.method, {"keys": groups.keys, "span": spans}, points)


def fit_lines(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    offsets: ArrayLike | None = None,
    method: LineMethod = "orthogonal",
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
        As for `fit_line`. Weights and sigmas are laid out like the points. Every group starts
        from the same seed.

    Returns
    -------
    Lines
        A group that fixes no line has a row of NaN and a `status` that says why.

    Examples
    --------
    >>> import fastfit as ff
    >>> ff.fit_lines([0, 1, 2], [[1, 3, 5], [4, 3, 2]], method="ols").slope
    array([ 2., -1.])
    >>> lines = ff.fit_lines([0, 0, 1, 1, 5], [0, 0, 2, 3, 5], groups=["b", "a", "b", "a", "c"])
    >>> lines.keys.tolist(), lines.slope.tolist(), ff.Status(lines.status[2]).name
    (['a', 'b', 'c'], [3.0, 2.0, nan], 'TOO_FEW_POINTS')
    """
    plan = Plan.for_lines(
        method, weights, sigma_x, sigma_y, correlation, through, robust, threshold, nan_policy, seed
    )
    extras: dict[str, Any] = {} if weights is None else {"weights": weights}
    if sigma_x is not None or sigma_y is not None:
        errors = {"sigma_x": sigma_x, "sigma_y": sigma_y, "correlation": correlation}
        extras = {name: 0.0 if values is None else values for name, values in errors.items()}
    return _run(Lines, plan, gather(x, y, extras, groups, offsets))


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
    plan = Plan.for_circles(method, radius, robust, threshold, nan_policy, seed)
    extras = {} if weights is None else {"weights": weights}
    return _run(Circles, plan, gather(x, y, extras, groups, offsets))
