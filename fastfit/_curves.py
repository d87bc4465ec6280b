"""The fields and intervals of one polynomial or many, from the Chebyshev series and QR factor."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastfit._core.data.conversion import float_values
from fastfit._core.data.times import masked_like, offsets_from, refuse_scaling
from fastfit._core.results.intervals import Intervals, band, student_quantiles
from fastfit._core.results.scaling import checked_factor
from fastfit._core.shapes.polynomial.powers import power_rows
from fastfit._types import Floats


class Details(NamedTuple):
    """What a fit holds beside its series, the range of x, `rms` and `n`."""

    root_weight: Any = None  # sqrt(sum(w))
    factor: Any = None  # the R of the design's QR, over its first entry
    weighting: str = ""  # or "weights", or "sigmas"
    origin: Any = 0.0  # in seconds: the range of times is counted from it
    kind: str = ""  # "M" if x held dates, or "m" if durations
    inliers: Any = None
    threshold: Any = None
    inflation: Any = 1.0  # of the errors, for having chosen the inliers


def weights_of(weights: Any, sigma_y: Any) -> tuple[Any, str, float]:
    """Return the weights, where they came from, and the sigma that a weight of one stands for."""
    if sigma_y is None:
        return weights, "" if weights is None else "weights", 1.0
    if weights is not None:
        raise ValueError("give either weights or sigmas, not both: a weight is 1 / sigma^2")
    if isinstance(sigma_y, list | tuple) and len({np.size(part) for part in sigma_y}) > 1:
        parts = [weights_of(None, part) for part in sigma_y]  # of ragged groups
        return [each / unit**2 for each, _, unit in parts], "sigmas", 1.0
    sigmas = float_values(sigma_y, "sigma_y")
    if np.any(sigmas <= 0):
        raise ValueError(f"sigma_y must be positive, but holds {np.nanmin(sigmas)}")
    unit = float(np.max(sigmas, initial=0, where=np.isfinite(sigmas))) or 1.0
    return masked_like((unit / sigmas) ** 2, sigma_y), "sigmas", unit


class Curves:
    """The part that `PolynomialFit` and `PolynomialFits` share."""

    __slots__ = ("_extra_state", "_high", "_low", "_n", "_rms", "_series")

    def __init__(self, series: Any, low: Any, high: Any, rms: Any, n: Any, *details: Any) -> None:
        self._series = series
        self._low = low
        self._high = high
        self._rms = rms
        self._n = n
        self._extra_state = details

    @property
    def _details(self) -> Details:
        return Details(*self._extra_state)

    @property
    def _origin(self) -> Any:
        # A plain fit has only two extra fields, and making Details would slow its `predict`.
        return self._details.origin if len(self._extra_state) > 2 else 0.0

    @property
    def _x_kind(self) -> str:
        return self._details.kind if len(self._extra_state) > 2 else ""

    @property
    def degree(self) -> int:
        """The highest power."""
        return int(np.shape(self._series)[-1]) - 1

    @property
    def rms(self) -> Any:
        """sqrt(sum(w r^2) / sum(w)) over the points used."""
        return self._rms

    @property
    def n(self) -> Any:
        """The number of points used."""
        return self._n

    @property
    def dof(self) -> Any:
        """The degrees of freedom: points used less coefficients."""
        return (self._n - self.degree - 1) * (self._n > self.degree)

    @property
    def chi2(self) -> Any:
        """sum(w r^2) over the points used."""
        return (self._rms * self._with_errors().root_weight) ** 2

    @property
    def coefficients(self) -> Floats:
        """Of plain x, lowest power first. Raises where they would cancel: use `predict`."""
        return self._powers(np.asarray(self._series)[..., None, :], self._rms)[..., 0, :]

    @property
    def covariance(self) -> Floats:
        """Of the `coefficients`. It is scaled by the residuals, unless `sigma_y` was given."""
        root = self._powers(self._root(), np.inf)
        return np.swapaxes(root, -1, -2) @ root

    @property
    def coefficients_stderr(self) -> Floats:
        """The standard errors of the `coefficients`."""
        errors: Floats = np.hypot.reduce(self._powers(self._root(), np.inf), axis=-2)
        return errors

    def confidence_interval(self, level: float = 0.95) -> Intervals:
        """Return the `coefficients`' (low, high) along a last axis, under that name."""
        quantile, errors = self._quantile(level)[..., None], self.coefficients_stderr
        return Intervals(coefficients=band(self.coefficients, errors, quantile))

    def predict(self, x: ArrayLike) -> Floats:
        """Return each polynomial's value at x, which runs along a last axis."""
        series = [self._by_x(term, x) for term in np.moveaxis(self._series, -1, 0)]
        values: Floats = np.polynomial.chebyshev.chebval(self._scaled(x), series, tensor=False)
        return values

    def predict_interval(
        self,
        x: ArrayLike,
        level: float = 0.95,
        kind: Literal["mean", "new"] = "mean",
        *,
        weights: ArrayLike | None = None,
    ) -> Floats:
        """Return (low, high) along a last axis: of the curve's y at x, or of a new point's.

        After a fit with weights or sigmas, a new point needs its own `weights`: 1 / variance.
        """
        t, details = self._scaled(x), self._with_errors()
        error: Any = 0.0
        for series in np.moveaxis(self._root(), (-2, -1), (0, 1)):
            terms = [self._by_x(term, x) for term in series]
            error = np.hypot(error, np.polynomial.chebyshev.chebval(t, terms, tensor=False))
        quantile = self._by_x(self._quantile(level), x)
        noise = self._by_x(self._mean_error() * details.root_weight, x)
        is_weighted = bool(details.weighting)
        return band(self.predict(x), error, quantile, kind, noise, weights, is_weighted)

    def _state_in_unit(self, factor: float) -> tuple[Any, ...]:
        """Return what the fit would hold had the points and any sigmas been scaled."""
        by, details = checked_factor(factor), self._details
        refuse_scaling(details.kind)
        if details.weighting == "sigmas":  # and then a threshold is in sigmas
            details = details._replace(root_weight=details.root_weight / by)
        elif details.threshold is not None:
            details = details._replace(threshold=details.threshold * by)
        series = np.multiply(self._series, by)
        return series, self._low * by, self._high * by, self._rms * by, self._n, *details

    def _fields(self) -> dict[str, Any]:
        values, errors = self.coefficients, self.coefficients_stderr
        columns = {f"c{k}": values[..., k] for k in range(self.degree + 1)}
        columns |= {f"c{k}_stderr": errors[..., k] for k in range(self.degree + 1)}
        columns |= {name: getattr(self, name) for name in ("rms", "chi2", "n", "dof")}
        return columns | ({} if (cut := self._details.threshold) is None else {"threshold": cut})

    def _with_errors(self) -> Details:
        if (details := self._details).factor is None:
            raise ValueError("release 0.1 stored no errors with this polynomial; fit it again")
        return details

    def _window(self) -> tuple[Any, Any]:
        half = 0.5 * self._high - 0.5 * self._low
        return 0.5 * self._low + 0.5 * self._high, half + (half == 0)

    @staticmethod
    def _by_x(values: Any, x: Any) -> Any:
        return np.expand_dims(values, -1) if getattr(values, "ndim", 0) and np.ndim(x) else values

    def _from_middle(self, x: Any) -> Floats:
        middle, kind = self._by_x(self._window()[0], x), self._x_kind
        if not kind:
            return offsets_from(middle, x, "")
        return np.asarray(offsets_from(self._by_x(self._origin, x), x, kind) - middle)

    def _scaled(self, x: Any) -> Any:
        return self._from_middle(x) / self._by_x(self._window()[1], x)

    def _quantile(self, level: float) -> Any:
        is_known = self._details.weighting == "sigmas"
        return student_quantiles(level, np.where(is_known, np.inf, self.dof))

    def _mean_error(self) -> Any:
        """Return the standard error that a weighted mean of the points would have."""
        if (details := self._with_errors()).weighting == "sigmas":
            return 1 / details.root_weight
        return self._rms / np.sqrt(np.where(self.dof, self.dof, np.nan))

    def _root(self) -> Floats:
        """Return a square root of the Chebyshev coefficients' covariance; each row is a series."""
        terms, details = self.degree + 1, self._with_errors()
        inverse = np.linalg.inv(np.reshape(details.factor, (*np.shape(self._n), terms, terms)))
        scale = np.expand_dims(self._mean_error() * details.inflation, (-1, -2))
        root: Floats = np.swapaxes(inverse, -1, -2) * scale
        return root

    def _powers(self, rows: Floats, rms: Any) -> Floats:
        """Convert each fit's rows of Chebyshev series."""
        middle, half = self._window()
        by_row = (
            np.broadcast_to(np.expand_dims(each, -1), rows.shape[:-1]).reshape(-1)
            for each in (middle + self._origin, half, rms)
        )
        return power_rows(rows.reshape(-1, rows.shape[-1]), *by_row).reshape(rows.shape)
