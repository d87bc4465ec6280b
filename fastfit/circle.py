"""Fit one circle."""

from numpy.typing import ArrayLike

from fastfit._core.drivers import single
from fastfit._core.drivers.single import fit
from fastfit._core.results.extras import Extra, FormError
from fastfit._core.results.single import Result, result_of
from fastfit._core.shapes.circle.descriptor import CIRCLE
from fastfit._core.shapes.fields import Field
from fastfit._types import CircleMethod, Floats, NanPolicy, Radius, Seed


@result_of(CIRCLE)
class Circle(Result):
    """A fitted circle."""

    __slots__ = ()
    _shown = ("center", "radius")
    center: Field[Floats]
    radius: Field[float]
    rms: Field[float]
    chi2: Field[float]
    center_stderr: Field[Floats]
    radius_stderr: Field[float]
    covariance: Field[Floats]
    coverage: Extra[float] = Extra("The share of the rim that was seen, if found or detected.")
    score: Extra[float] = Extra("How strongly an image supports a detected circle; or None.")
    contrast: Extra[float] = Extra("If detected, the brightness inside less that outside.")
    ring_side: Extra[str] = Extra('If detected, "outer", "inner" or "middle" of a ring, or "none".')
    form_error: Extra[float] = FormError()
    edge_points: Extra[Floats] = Extra(
        "If measured, each caliper's point on the edge, or NaN.", is_length=True
    )
    edge_contrasts: Extra[Floats] = Extra("If measured, each caliper's contrast, or NaN.")
    calipers: Extra[Floats] = Extra(
        "If measured, each caliper's inner and outer end.", is_length=True
    )

    @property
    def votes(self) -> int | None:
        """How many of `vote_circle`'s triples lie wholly on this circle; None otherwise."""
        return self._votes


def fit_circle(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    method: CircleMethod = "geometric",
    weights: ArrayLike | None = None,
    radius: Radius = None,
    robust: bool = False,
    threshold: float | None = None,
    nan_policy: NanPolicy = "raise",
    seed: Seed = 0,
) -> Circle:
    """Fit the circle of least squared distance to the points.

    Parameters
    ----------
    x, y : array_like
        The coordinates, or one array of shape (n, 2) or (n, 1, 2). Masked points are left out.
    method : {"geometric", "hyper", "taubin", "pratt", "kasa", "zone", "enclosing", "inscribed"}
        The true optimum, or a faster algebraic fit. "hyper" has the least bias; "kasa" shrinks
        short arcs. `rms` is the geometric distance for all of them. The last three gauge form: the
        middle of the thinnest ring that holds the points, the least circle around them, and the
        greatest inside them. They give a `form_error` but no standard errors, and take no
        `weights`, `radius` or `robust`.
    weights : array_like, optional
        Multiply the squared distances: 1 / variance. A zero leaves a point out.
    radius : float or (low, high), optional
        A known radius, or bounds on it, either of which may be None. Geometric fits only.
    robust : bool
        Find the circle among outliers, and flag the `inliers`.
    threshold : float, optional
        With `robust`, the largest distance of an inlier. By default it is chosen from the data.
    nan_policy : {"raise", "omit"}
        What to do with points that hold NaN or inf.
    seed : int or numpy.random.Generator
        For the samples of a robust fit.

    Returns
    -------
    Circle
        Its standard errors are scaled by the residuals.

    Raises
    ------
    DegenerateError
        If the points fix no circle: fewer than three, or collinear. An arc of half a turn or less
        has no inscribed circle. Any points have an enclosing one.

    Examples
    --------
    >>> import fastfit as ff
    >>> ff.fit_circle([1, 2, 5, 7, 9, 3], [7, 6, 8, 7, 5, 7])
    Circle(center=(4.73978, 2.98353), radius=4.71423, rms=0.452, n=6, method='geometric')
    """
    return fit(CIRCLE, x, y, method, weights, None, radius, robust, threshold, nan_policy, seed)


def circle_through(p: ArrayLike, q: ArrayLike, r: ArrayLike) -> Circle:
    """Return the circle through three points, each given as (x, y).

    Raises
    ------
    DegenerateError
        If the points are collinear, or two are the same.

    Examples
    --------
    >>> import fastfit as ff
    >>> ff.circle_through((0, 0), (6, 0), (0, 8))
    Circle(center=(3, 4), radius=5, rms=0, n=3, method='three-point')
    """
    return single.circle_through(CIRCLE, p, q, r)


def vote_circle(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    samples: int = 50,
    threshold: float | None = None,
    nan_policy: NanPolicy = "raise",
    seed: Seed = 0,
) -> Circle:
    """Draw triples of points, take the best of their circles, and refit it on its supporters.

    Fifty triples are enough up to about 50% outliers. ``fit_circle(..., robust=True)`` draws as
    many as the data needs.

    Parameters
    ----------
    x, y : array_like
        As for `fit_circle`.
    samples : int
        How many non-collinear triples to draw, up to a million.
    threshold : float, optional
        The largest distance of a supporter. By default it is chosen from the data.
    nan_policy : {"raise", "omit"}
    seed : int or numpy.random.Generator

    Returns
    -------
    Circle
        With its `inliers`, and its `votes`: the triples whose three points are all inliers.

    Examples
    --------
    >>> import numpy as np, fastfit as ff
    >>> angle = np.arange(20.0)
    >>> x, y = 3 + 5 * np.cos(angle), 4 + 5 * np.sin(angle)
    >>> x[:4] = [0, 1, 2, 30]
    >>> circle = ff.vote_circle(x, y)
    >>> round(circle.radius, 9), circle.n
    (5.0, 16)
    """
    return single.vote(CIRCLE, x, y, samples, threshold, nan_policy, seed)
