"""Fit one ellipse."""

from numpy.typing import ArrayLike

from fastfit._core.drivers.single import fit
from fastfit._core.results.extras import Extra
from fastfit._core.results.single import Result, result_of
from fastfit._core.shapes.ellipse.descriptor import ELLIPSE
from fastfit._core.shapes.fields import Field
from fastfit._types import EllipseMethod, Floats, NanPolicy, Seed


@result_of(ELLIPSE)
class Ellipse(Result):
    """A fitted ellipse."""

    __slots__ = ()
    _shown = ("center", "axes", "angle")
    center: Field[Floats]
    axes: Field[Floats]
    angle: Field[float]
    rms: Field[float]
    chi2: Field[float]
    center_stderr: Field[Floats]
    axes_stderr: Field[Floats]
    angle_stderr: Field[float]
    covariance: Field[Floats]
    coverage: Extra[float] = Extra("The share of the rim that was seen, if found or detected.")
    score: Extra[float] = Extra("How strongly an image supports a detected ellipse; or None.")
    contrast: Extra[float] = Extra("If detected, the brightness inside less that outside.")
    ring_side: Extra[str] = Extra('If detected, "outer", "inner" or "middle" of a ring, or "none".')
    form_error: Extra[float] = Extra(
        "If measured, the inliers' largest residual less the least.", is_length=True
    )
    edge_points: Extra[Floats] = Extra(
        "If measured, each caliper's point on the edge, or NaN.", is_length=True
    )
    edge_contrasts: Extra[Floats] = Extra("If measured, each caliper's contrast, or NaN.")
    calipers: Extra[Floats] = Extra(
        "If measured, each caliper's inner and outer end.", is_length=True
    )


def fit_ellipse(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    method: EllipseMethod = "geometric",
    weights: ArrayLike | None = None,
    robust: bool = False,
    threshold: float | None = None,
    nan_policy: NanPolicy = "raise",
    seed: Seed = 0,
) -> Ellipse:
    """Fit the ellipse of least squared distance to the points.

    Parameters
    ----------
    x, y : array_like
        The coordinates, or one array of shape (n, 2) or (n, 1, 2). Masked points are left out.
    method : {"geometric", "taubin", "direct"}
        The true optimum, or a faster algebraic fit. "taubin" is close to the optimum; "direct" is
        that of `cv2.fitEllipseDirect`, and shrinks short arcs. `rms` is the true distance for all.
    weights : array_like, optional
        Multiply the squared distances: 1 / variance. A zero leaves a point out.
    robust : bool
        Find the ellipse among outliers, and flag the `inliers`.
    threshold : float, optional
        With `robust`, the largest distance of an inlier. By default it is chosen from the data.
    nan_policy : {"raise", "omit"}
        What to do with points that hold NaN or inf.
    seed : int or numpy.random.Generator
        For the samples of a robust fit.

    Returns
    -------
    Ellipse
        `axes` are the semi-axes, longer first, and `angle` is that of the longer. A circle's angle
        is zero.

    Raises
    ------
    DegenerateError
        If the points fix no ellipse: fewer than five, collinear, or fitted as well by a parabola
        or a hyperbola.

    Examples
    --------
    >>> import fastfit as ff
    >>> ellipse = ff.fit_ellipse([1, 2, 5, 7, 9, 3, 6, 8], [7, 6, 8, 7, 5, 7, 2, 4])
    >>> ellipse.center.round(4), ellipse.axes.round(4), round(ellipse.angle, 4)
    (array([2.6996, 3.816 ]), array([6.5187, 3.0319]), 0.3596)
    """
    return fit(ELLIPSE, x, y, method, weights, None, None, robust, threshold, nan_policy, seed)
