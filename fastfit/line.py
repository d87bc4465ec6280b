"""Fit one line."""

from math import isinf
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from fastfit._core.drivers import single
from fastfit._core.drivers.single import fit
from fastfit._core.results.flat import Extra
from fastfit._core.results.form_error import FormError
from fastfit._core.results.single import Result, result_of
from fastfit._core.shapes.fields import Field
from fastfit._core.shapes.line.descriptor import LINE
from fastfit._core.shapes.line.fields import predict
from fastfit._core.shapes.line.geometry import Geometry
from fastfit._types import Floats, LineMethod, NanPolicy, Seed


@result_of(LINE)
class Line(Result, Geometry):
    """A fitted line."""

    __slots__ = ()
    _shown = ("slope", "intercept")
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
    slope_stderr: Field[float]
    intercept_stderr: Field[float]
    angle_stderr: Field[float]
    covariance: Field[Floats]
    endpoints: Extra[Floats] = Extra(
        "The two ends of a segment that was found, as rows; or None.", is_length=True
    )
    form_error: Extra[float] = FormError()

    def predict(self, x: ArrayLike) -> Any:
        """Return the line's y at x: a number for a number, and an array for an array."""
        return predict(self, x)

    def _describe(self) -> str:
        return f"vertical, x={self.point[0]:.6g}" if isinf(self.slope) else Result._describe(self)


def fit_line(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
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
) -> Line:
    """Fit a line: y against x for two arrays, and a shape for one array of points.

    ``fit_line(x, y)`` minimises vertical distances, as `np.polyfit` does, so x and y may have any
    units. ``fit_line(points)`` minimises perpendicular distances, as `cv2.fitLine` does, and
    handles vertical lines.

    Parameters
    ----------
    x, y : array_like
        The coordinates, or one array of shape (n, 2) or (n, 1, 2). Masked points are left out.
    method : {"ols", "orthogonal", "zone"}, optional
        Regress y on x, or minimise perpendicular distances, however the points are given.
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
    errors = None
    if not (sigma_x is None and sigma_y is None and correlation is None):
        errors = sigma_x, sigma_y, correlation
    return fit(LINE, x, y, method, weights, errors, through, robust, threshold, nan_policy, seed)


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
    return single.trim_line(LINE, x, y, factor, rounds, method, nan_policy)
