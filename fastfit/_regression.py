"""What a line offers as a regression, alone or among many: intervals, and dates as x."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from fastfit._core.data.conversion import float_values
from fastfit._core.data.times import offsets_from, refuse_scaling
from fastfit._core.results.intervals import Intervals, band, student_quantiles
from fastfit._core.shapes.line.fields import BAND, RANKS, TIME_FLAGS
from fastfit._inference import USUAL_LEVEL
from fastfit._types import Floats


class Regression:
    """The part that `Line` and `Lines` share."""

    __slots__ = ()
    _band, _ranks = BAND, RANKS

    @property
    def kendall_tau(self: Any) -> Any:
        """Kendall's rank correlation of x and y, with ties (tau-b); None unless "theil-sen"."""
        return self._ranks[..., 3][()] if self.method == "theil-sen" else None

    def confidence_interval(self: Any, level: float | None = None) -> Intervals:
        """Return each parameter's (low, high) along a last axis, by name; by default at 0.95.

        Errors scaled by the residuals use Student's t; errors from given sigmas use the normal.
        With "theil-sen", the slope's interval is Sen's, at the `level` that the fit was given.
        """
        general = super().confidence_interval  # type: ignore[misc]
        if self.method != "theil-sen":
            return general(USUAL_LEVEL if level is None else level)  # type: ignore[no-any-return]
        ranks = self._ranks
        fitted = np.fmax.reduce(ranks[..., 2], axis=None, initial=0) or level or USUAL_LEVEL
        if level not in (None, fitted):
            raise ValueError(f"Sen's interval is found with the fit: give that level={level}")
        intervals: Intervals = general(fitted)
        intervals.update(slope=ranks[..., :2], angle=np.arctan(ranks[..., :2]))
        return intervals

    def predict_interval(
        self: Any,
        x: ArrayLike,
        level: float = USUAL_LEVEL,
        kind: Literal["mean", "new"] = "mean",
        *,
        weights: ArrayLike | None = None,
    ) -> Floats:
        """Return (low, high) along a last axis: of the line's y at x, or of a new point's.

        After a fit with weights or sigmas, a new point needs its own `weights`: 1 / variance.
        """
        y, band_of = self.predict(x), self._band

        def by_x(values: Any) -> Any:
            return np.expand_dims(values, -1) if np.ndim(x) and np.ndim(values) else values

        pivot, at_pivot, noise, is_weighted, dof = map(by_x, np.moveaxis(band_of, -1, 0))
        reach = self._offsets(x, by_x(self.point[..., 0])) - pivot
        error = np.hypot(at_pivot, reach * by_x(self.slope_stderr))
        quantile = student_quantiles(level, dof)
        return band(y, error, quantile, kind, noise, weights, bool(np.any(is_weighted == 1)))

    def scaled(self: Any, factor: float) -> Any:
        """Return the result in another unit: every point, length and error times `factor`."""
        refuse_scaling(self._x_kind)
        return super().scaled(factor)  # type: ignore[misc]

    @property
    def _x_kind(self: Any) -> str:
        """It is "M" if x held dates, "m" if durations, and otherwise empty."""
        return "".join(kind for kind, flag in TIME_FLAGS.items() if np.any(self._flag(flag)))

    def _offsets(self: Any, x: Any, origin: Any) -> Floats:
        return offsets_from(origin, x, self._x_kind)

    def _residuals_at_times(self: Any, x: Any, y: Any) -> Floats:
        across = self.normal[..., 1] if self.method not in ("ols", "theil-sen") else 1.0
        rises = float_values(y, "y") - self.predict(x)
        residuals: Floats = rises * (np.expand_dims(across, -1) if np.ndim(across) else across)
        return residuals


def through_point(through: Any) -> tuple[Any, Any]:
    """Return the x and y of `through`, whose x may be a time."""
    try:
        x, y = through
    except (TypeError, ValueError):
        raise ValueError(f"through must be one point (x, y), not {through!r}") from None
    return x, y


def in_seconds(sigmas: Any, through: Any, origin: float, kind: str) -> tuple[Any, Any]:
    """Convert the options that are in x's unit, where that is a time."""
    if sigmas is not None and sigmas[0] is not None:
        sigmas = offsets_from(0.0, sigmas[0], "m", "sigma_x"), *sigmas[1:]
    if through is not None:
        x, y = through_point(through)
        through = float(offsets_from(origin, x, kind, "through")), y
    return sigmas, through
