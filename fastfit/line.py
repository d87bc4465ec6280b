"""Fit one line."""

from math import isinf
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from fastfit._core.data.times import since_latest, times_of
from fastfit._core.drivers import single
from fastfit._core.drivers.single import fit
from fastfit._core.results.extras import Extra, FormError
from fastfit._core.results.single import Result, result_of
from fastfit._core.shapes.fields import Field
from fastfit._core.shapes.line.descriptor import LINE
from fastfit._core.shapes.line.fields import flags_of, predict, set_in_time
from fastfit._core.shapes.line.geometry import Geometry
from fastfit._inference import inference
from fastfit._regression import Regression, in_seconds
from fastfit._types import Errors, Floats, LineMethod, NanPolicy, Seed, TrendMethod


@result_of(LINE)
class Line(Regression, Result, Geometry):
    """A fitted line."""

    __slots__ = ()
    _shown = ("slope", "intercept")
    _lengths = ("level_error", "pivot")
    _powers: ClassVar = {"spread": 2}
    slope: Field[float]
    intercept: Field[float]
    angle: Field[float]
    point: Field[Floats]
    direction: Field[Floats]
    normal: Field[Floats]
    rms: Field[float]
    chi2: Field[float]
    r_squared: Field[float]
    p_value: Field[float]
    slope_stderr: Field[float]
    intercept_stderr: Field[float]
    angle_stderr: Field[float]
    covariance: Field[Floats]
    endpoints: Extra[Floats] = Extra(
        "The two ends of a segment that was found, as rows; or None.", is_length=True
    )
    form_error: Extra[float] = FormError()
    coverage: Extra[float] = Extra("If measured, the share of the calipers that are inliers.")
    score: Extra[float] = Extra("How strongly an image supports a detected line; or None.")
    contrast: Extra[float] = Extra(
        "In an image, the brightness on its right less that on its left."
    )
    edge_points: Extra[Floats] = Extra(
        "If measured, each caliper's point on the edge, or NaN.", is_length=True
    )
    edge_contrasts: Extra[Floats] = Extra("If measured, each caliper's contrast, or NaN.")
    calipers: Extra[Floats] = Extra(
        "If measured, each caliper's inner and outer end.", is_length=True
    )
    is_stroke: Extra[bool] = Extra("If detected, whether it is the middle of a thin line.")

    def predict(self, x: ArrayLike) -> Any:
        """Return the line's y at x: a number for a number, and an array for an array."""
        try:
            return predict(self, x, False)
        except TypeError:
            if times_of(x) is None:
                raise
        return predict(self, self._offsets(x, self.point[0]), True)

    def residuals(self, x: ArrayLike, y: ArrayLike | None = None) -> Floats:
        """Return the signed residuals of points, given as to the fit or as arrays that broadcast.

        They are vertical for y on x, and otherwise distances along `normal`. A masked one is NaN.
        """
        try:
            return Result.residuals(self, x, y)
        except TypeError:
            if y is None or times_of(x) is None:
                raise
        return self._residuals_at_times(x, y)

    def _flag(self, flag: int) -> bool:
        return flags_of(self) & flag != 0

    def _describe(self) -> str:
        return f"vertical, x={self.point[0]:.6g}" if isinf(self.slope) else Result._describe(self)


def fit_line(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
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
) -> Line:
    """Fit a line: y against x for two arrays, and a shape for one array of points.

    ``fit_line(x, y)`` minimises vertical distances, as `np.polyfit` does, so x and y may have any
    units. ``fit_line(points)`` minimises perpendicular distances, as `cv2.fitLine` does, and
    handles vertical lines.

    Parameters
    ----------
    x, y : array_like
        The coordinates, or one array of shape (n, 2) or (n, 1, 2). Masked points are left out.
        x may hold dates or durations: the slope is then per second, and dates count from 1970.
    method : {"ols", "orthogonal", "theil-sen", "zone"}, optional
        Regress y on x; minimise perpendicular distances; or take the median slope of all pairs,
        with Sen's interval and the Mann-Kendall `p_value`. Any goes with either form of points.
        "zone" gives the middle of the narrowest strip that holds them, and its `form_error`.
    weights : array_like, optional
        Multiply the squared residuals: 1 / variance, the square of `np.polyfit`'s ``w``. A zero
        leaves a point out. Standard errors are scaled by the residuals.
    sigma_x, sigma_y : float or array_like, optional
        Standard deviations of the coordinates; one left out is zero. Scalars give Deming's line
        and arrays York's. Standard errors then come from the sigmas, not from the residuals.
    correlation : float or array_like, optional
        Of each point's errors in x and y.
    through : (x, y), optional
        A point that the line must pass through.
    robust : bool
        Find the line among outliers, and flag the `inliers`.
    threshold : float, optional
        With `robust`, the largest residual of an inlier (in sigmas, if those are given). By
        default it is chosen from the data.
    errors : {"classical", "hc3", "hac"}
        For "ols": standard errors that take the noise as even and independent, that let its size
        vary, or that also let neighbouring rows be correlated, as in most series (Newey-West).
    lags : int, optional
        With "hac", how many rows apart the noise may be correlated, for plain Newey-West errors.
        By default the errors are prewhitened, and the window grows with the number of points.
    level : float, optional
        With "theil-sen", the confidence of the slope's interval; by default 0.95.
    nan_policy : {"raise", "omit"}
        What to do with points that hold NaN or inf.
    seed : int or numpy.random.Generator
        For the samples of a robust fit.

    Returns
    -------
    Line

    Raises
    ------
    DegenerateError
        If the points fix no line.

    Examples
    --------
    >>> import fastfit as ff
    >>> ff.fit_line([0, 1, 2, 3], [1, 3, 4, 8])
    Line(slope=2.2, intercept=0.7, rms=0.671, n=4, method='ols')
    >>> ff.fit_line([(2, 0), (2, 1), (2, 5)])
    Line(vertical, x=2, rms=0, n=3, method='orthogonal')
    """
    sigmas = None
    if not (sigma_x is None and sigma_y is None and correlation is None):
        sigmas = sigma_x, sigma_y, correlation
    way: Any = method
    is_plain = method is None or method == "ols" or method == "orthogonal"
    if not (is_plain and errors == "classical" and lags is None and level is None):
        way = inference(method, errors, lags, level, y is None, (weights, sigmas, through, robust))
    try:
        return fit(LINE, x, y, way, weights, sigmas, through, robust, threshold, nan_policy, seed)
    except TypeError:  # x may hold times; checking only now keeps plain fits fast
        if y is None or (times := times_of(x)) is None:
            raise
    (x, origin), kind = since_latest(times, x), times.dtype.kind
    sigmas, through = in_seconds(sigmas, through, origin, kind)
    line = fit(LINE, x, y, way, weights, sigmas, through, robust, threshold, nan_policy, seed)
    set_in_time(line, origin, kind)
    return line


def trim_line(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    factor: float = 2.0,
    rounds: int | None = 1,
    method: LineMethod = "ols",
    nan_policy: NanPolicy = "raise",
) -> Line:
    """Fit a line, drop the points beyond `factor` times the mean absolute residual, and refit.

    One round drops 11% of clean Gaussian points, and repeating until nothing changes leaves
    about a third of 1,000. ``fit_line(..., robust=True)`` has no such cost, and is the better way.

    Parameters
    ----------
    x, y : array_like
        As for `fit_line`.
    factor : float
        The threshold, in mean absolute residuals of the points still kept.
    rounds : int or None
        How often to drop and refit; None repeats until nothing changes.
    method : {"ols", "orthogonal"}
    nan_policy : {"raise", "omit"}

    Returns
    -------
    Line
        Fitted to the `inliers`. `threshold` is the last round's, and applied to the line before.

    Examples
    --------
    >>> import fastfit as ff
    >>> x = [27, 8, 7, 16, 44, 35, 43, 19, 27, 37]
    >>> y = [39, 5, 9, 22, 71, 44, 57, 24, 39, 52]
    >>> ff.trim_line(x, y)
    Line(slope=1.42166, intercept=-2.26037, rms=2.51, n=9 of 10, method='ols')
    """
    try:
        return single.trim_line(LINE, x, y, factor, rounds, method, nan_policy)
    except TypeError:
        if y is None or (times := times_of(x)) is None:
            raise
    x, origin = since_latest(times, x)
    line = single.trim_line(LINE, x, y, factor, rounds, method, nan_policy)
    set_in_time(line, origin, times.dtype.kind)
    return line
