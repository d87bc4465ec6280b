"""Fit a polynomial."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastfit._core.base.errors import DegenerateError
from fastfit._core.data.conversion import float_values
from fastfit._core.data.times import since_latest, times_of
from fastfit._core.data.units import check_units
from fastfit._core.results.stored import VERSION, check_version
from fastfit._core.shapes.polynomial.fit import fit
from fastfit._core.shapes.polynomial.powers import evaluate, power_series
from fastfit._curves import Curves, Details, weights_of
from fastfit._types import Floats, NanPolicy, Seed

if TYPE_CHECKING:
    from numpy.polynomial import Polynomial


class PolynomialFit(Curves):
    """A fitted polynomial, held as a Chebyshev series over the range of x."""

    __slots__ = ()

    @property
    def coefficients(self) -> Floats:
        """Of plain x, lowest power first. Raises where they would cancel: use `predict`."""
        middle, half = self._window()
        return power_series(self._series, middle + self._origin, half, self._rms)

    @property
    def polynomial(self) -> "Polynomial":
        """NumPy's polynomial, whose domain is the range of x, as from `Polynomial.fit`."""
        domain = np.add([self._low, self._high], self._origin) if self._high > self._low else None
        return np.polynomial.Polynomial(power_series(self._series, 0, 1, self._rms), domain)

    @property
    def inliers(self) -> NDArray[np.bool_] | None:
        """A read-only flag for each input point; None unless robust."""
        flags = self._details.inliers
        return None if flags is None else np.broadcast_to(flags, flags.shape)

    @property
    def threshold(self) -> float | None:
        """The largest residual of an inlier; None unless robust."""
        return None if self._details.threshold is None else float(self._details.threshold)

    def predict(self, x: ArrayLike) -> Floats:
        """Return the polynomial's value at x."""
        values = np.asarray(self._from_middle(x), order="C")
        evaluate(self._series, 0, self._window()[1], values)
        return values[()]

    def residuals(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """Return y less the polynomial's value at x."""
        return float_values(y, "y") - self.predict(x)

    def scaled(self, factor: float) -> "PolynomialFit":
        """Return the curve in another unit: both x and y times `factor`."""
        series, *rest = self._state_in_unit(factor)
        return PolynomialFit(tuple(series.tolist()), *rest)

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as plain numbers. The coefficients are c0, c1 and so on."""
        return {name: np.asarray(value).item() for name, value in self._fields().items()}

    def __reduce__(self) -> tuple[Any, ...]:
        state = self._series, self._low, self._high, self._rms, self._n, *self._extra_state
        return _restore, (VERSION, *state)

    def __repr__(self) -> str:
        used = f"{self._n}" if self.inliers is None else f"{self._n} of {len(self.inliers)}"
        return f"PolynomialFit(degree={self.degree}, rms={self._rms:.3g}, n={used})"


def _restore(version: int, *state: Any) -> PolynomialFit:
    """Pickles name this function, so it stays where it is."""
    check_version(version)
    return PolynomialFit(*state)


def _fit_robustly(
    x: Any, y: Any, degree: int, weights: Any, sigma_y: Any, *options: Any
) -> PolynomialFit:
    """Fit a batch of one. Where that fails, the plain fit names the cause if it can."""
    from fastfit.polynomials import fit_polynomials

    given = dict(zip(("robust", "threshold", "nan_policy", "seed"), options, strict=True))
    if np.ndim(x) == np.ndim(y) == 1:
        fits = fit_polynomials(x, y, degree, weights=weights, sigma_y=sigma_y, **given)
        if not (fits.shape or fits.status):
            alone: PolynomialFit = fits[()]
            return alone
    fit_polynomial(x, y, degree, weights=weights, sigma_y=sigma_y, nan_policy=given["nan_policy"])
    raise DegenerateError("too few points lie within the threshold of any polynomial to fix it")


def fit_polynomial(
    x: ArrayLike,
    y: ArrayLike,
    degree: int,
    *,
    weights: ArrayLike | None = None,
    sigma_y: ArrayLike | None = None,
    robust: bool = False,
    threshold: float | None = None,
    nan_policy: NanPolicy = "raise",
    seed: Seed = 0,
) -> PolynomialFit:
    """Fit y by a polynomial of x, stably and in memory that does not grow with the points.

    Parameters
    ----------
    x, y : array_like
        The coordinates. Masked points are left out. x may hold dates or durations, and the
        coefficients are then of seconds.
    degree : int
        From 0 to 100.
    weights : array_like, optional
        Multiply the squared residuals: 1 / variance, the square of `np.polyfit`'s ``w``.
    sigma_y : float or array_like, optional
        Standard deviations of y. Standard errors then come from them, not from the residuals.
    robust : bool
        Fit the curve that most of the points follow, and flag the `inliers`.
    threshold : float, optional
        With `robust`, the largest residual of an inlier (in sigmas, if those are given). By
        default it is chosen from the data.
    nan_policy : {"raise", "omit"}
        What to do with points that hold NaN or inf.
    seed : int or numpy.random.Generator
        For the samples of a robust fit.

    Returns
    -------
    PolynomialFit
        Its `coefficients` run from the lowest power up, the reverse of `np.polyfit`'s.

    Raises
    ------
    DegenerateError
        If x has no more distinct values than `degree`.

    Examples
    --------
    >>> import fastfit as ff
    >>> ff.fit_polynomial([0, 1, 2, 3], [1, 6, 17, 34], 2).coefficients.round(9)
    array([1., 2., 3.])
    """
    if robust or threshold is not None:
        return _fit_robustly(x, y, degree, weights, sigma_y, robust, threshold, nan_policy, seed)
    if weights is None and sigma_y is None:
        try:
            return PolynomialFit(*fit(x, y, degree, None, nan_policy))
        except TypeError:  # x may hold times; checking only now keeps plain fits fast
            if times_of(x) is None:
                raise
    if sigma_y is not None:
        check_units(x, y, {"sigma_y": sigma_y})
    weights, weighting, unit = weights_of(weights, sigma_y)
    if sigma_y is not None and nan_policy == "raise" and np.isnan(np.ma.filled(weights, 1)).any():
        raise ValueError('sigma_y holds NaN; pass nan_policy="omit" to skip such points')
    details = Details(weighting=weighting)
    if (times := times_of(x)) is not None:
        x, origin = since_latest(times, x)
        details = details._replace(origin=origin, kind=times.dtype.kind)
    *state, root_weight, factor = fit(x, y, degree, weights, nan_policy)
    return PolynomialFit(*state, *details._replace(root_weight=root_weight / unit, factor=factor))
