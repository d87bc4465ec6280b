"""Fit a polynomial."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fastfit._core.data.conversion import float_values
from fastfit._core.data.origins import less_origin
from fastfit._core.results.scaling import checked_factor
from fastfit._core.results.stored import VERSION, check_version
from fastfit._core.shapes.polynomial import fit as core
from fastfit._types import Floats, NanPolicy

if TYPE_CHECKING:
    from numpy.polynomial import Polynomial


class PolynomialFit:
    """A fitted polynomial, held as a Chebyshev series over the range of x."""

    __slots__ = ("_high", "_low", "_n", "_rms", "_series")

    def __init__(
        self, series: tuple[float, ...], low: float, high: float, rms: float, n: int
    ) -> None:
        self._series = series
        self._low = low
        self._high = high
        self._rms = rms
        self._n = n

    @property
    def degree(self) -> int:
        """The highest power."""
        return len(self._series) - 1

    @property
    def rms(self) -> float:
        """sqrt(sum(w r^2) / sum(w)) over the points used."""
        return self._rms

    @property
    def n(self) -> int:
        """The number of points used."""
        return self._n

    @property
    def coefficients(self) -> Floats:
        """Of plain x, lowest power first. Raises where they would cancel: use `predict`."""
        return core.power_series(self._series, *self._window(), self._rms)

    @property
    def polynomial(self) -> "Polynomial":
        """NumPy's polynomial, whose domain is the range of x, as from `Polynomial.fit`."""
        domain = [self._low, self._high] if self._high > self._low else None
        return np.polynomial.Polynomial(core.power_series(self._series, 0, 1, self._rms), domain)

    def predict(self, x: ArrayLike) -> Floats:
        """Return the polynomial's value at x."""
        middle, half = self._window()
        values = np.asarray(less_origin(x, middle, "x"), order="C")
        core.evaluate(self._series, 0, half, values)
        return values[()]

    def residuals(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """Return y less the polynomial's value at x."""
        return float_values(y, "y") - self.predict(x)

    def scaled(self, factor: float) -> "PolynomialFit":
        """Return the curve in another unit: both x and y times `factor`."""
        by = checked_factor(factor)
        series = tuple(term * by for term in self._series)
        return PolynomialFit(series, self._low * by, self._high * by, self._rms * by, self._n)

    def _window(self) -> tuple[float, float]:
        return 0.5 * self._low + 0.5 * self._high, 0.5 * self._high - 0.5 * self._low or 1.0

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (VERSION, self._series, self._low, self._high, self._rms, self._n)

    def __repr__(self) -> str:
        return f"PolynomialFit(degree={self.degree}, rms={self._rms:.3g}, n={self._n})"


def _restore(version: int, *state: Any) -> PolynomialFit:
    """Pickles name this function, so it stays where it is."""
    check_version(version)
    return PolynomialFit(*state)


def fit_polynomial(
    x: ArrayLike,
    y: ArrayLike,
    degree: int,
    *,
    weights: ArrayLike | None = None,
    nan_policy: NanPolicy = "raise",
) -> PolynomialFit:
    """Fit y by a polynomial of x, stably and in memory that does not grow with the points.

    Parameters
    ----------
    x, y : array_like
        The coordinates. Masked points are left out.
    degree : int
        From 0 to 100.
    weights : array_like, optional
        Multiply the squared residuals: 1 / variance, the square of `np.polyfit`'s ``w``.
    nan_policy : {"raise", "omit"}
        What to do with points that hold NaN or inf.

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
    return PolynomialFit(*core.fit(x, y, degree, weights, nan_policy))
