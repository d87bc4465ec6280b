"""Fit a line in a window that moves along a series."""

from datetime import timedelta
from functools import cached_property
from math import inf, prod
from numbers import Integral, Real
from operator import index
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastfit._core.data.conversion import float_values, real_values
from fastfit._core.data.origins import less_origin
from fastfit._core.data.times import seconds, times_of
from fastfit._core.drivers.rolling import Windows
from fastfit._core.results.table import Table
from fastfit._core.shapes.line.descriptor import LINE
from fastfit._core.shapes.line.fields import TIME_FLAGS
from fastfit._types import Floats
from fastfit.shapes import Lines


class _TableOnDemand:
    """Most callers read only slopes and intercepts. Writing every column takes far longer."""

    def __init__(self, windows: Windows, flags: int) -> None:
        self.windows, self.flags = windows, flags
        self.shape, self.size = windows.shape, prod(windows.shape)

    @cached_property
    def table(self) -> Table:
        return self.windows.table(LINE, self.flags)

    def field(self, field: Any) -> Floats:
        if field.name == "slope" and "table" not in vars(self):
            return self.windows.slopes()
        if field.name == "intercept" and (intercepts := self.windows.intercepts()) is not None:
            return intercepts
        return self.table.field(field)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.table, name)


def _exactly(x: Any) -> tuple[Floats, Floats | None, str]:
    """Return x as float64, what that rounded off (or None), and the kind of times that it holds."""
    kind: str
    if (times := times_of(x)) is not None:
        values = seconds(times)
        rests, kind = seconds(times, values), times.dtype.kind
    else:
        values, given = float_values(x, "x"), real_values(x, "x")[0].dtype
        if given.itemsize < 8 or given == np.float64:
            return values, None, ""
        with np.errstate(invalid="ignore"):  # an infinite x is dealt with later
            rests, kind = less_origin(x, values, "x"), ""
    return values, rests if np.any(np.abs(rests) > 0) else None, kind


def _span(window: Any, x: Floats, kind: str) -> float:
    duration = times_of(window)
    if duration is None and isinstance(window, Real) and not kind:
        span = float(window)
    elif duration is not None and duration.dtype.kind == "m" and kind:
        span = float(seconds(duration))
    else:
        wanted = "a duration, such as np.timedelta64(7, 'D')" if kind else "a float for a span of x"
        raise TypeError(f"window must be an integer for a count, or {wanted}; not {window!r}")
    if not 0 < span < inf:
        raise ValueError(f"window must be positive and finite, not {window!r}")
    if not (rises := x[1:] >= x[:-1]).all():
        raise ValueError(
            "a window that is a span needs x in rising order, and none of it missing; "
            f"that fails after index {rises.argmin()}"
        )
    return span


def rolling_lines(
    x: ArrayLike,
    y: ArrayLike,
    *,
    window: int | float | timedelta | np.timedelta64,
    min_points: int | None = None,
    center: bool = False,
) -> Lines:
    """Fit y on x in the window that ends at each point. The time does not grow with the window.

    Parameters
    ----------
    x : array_like
        One dimension of numbers, dates or durations.
    y : array_like
        One series, or several with the points along the last axis. NaN, inf and masked points are
        left out of their windows.
    window : int, float or duration
        An integer counts points. A float or a duration is a span of x, which must then be in order:
        the window holds the points in (x - window, x].
    min_points : int, optional
        The fewest points that give a line. By default, all of a count, and two in a span.
    center : bool
        Put each point in the middle of its window, as pandas does.

    Returns
    -------
    Lines
        One for each value of y. A window that fixes no line has NaN and a `status`.

    Examples
    --------
    >>> import fastfit as ff
    >>> ff.rolling_lines([0, 1, 2, 3, 4], [0, 1, 4, 9, 16], window=3).slope
    array([nan, nan,  2.,  4.,  6.])
    """
    (x, rests, kind), y = _exactly(x), float_values(y, "y")
    if x.ndim != 1 or y.shape[-1:] != x.shape:
        raise ValueError(f"x must be as long as y's last axis, not shapes {x.shape} and {y.shape}")
    if isinstance(window, Integral) and not isinstance(window, np.timedelta64):
        size, span = index(window), 0.0
        if size < 2:
            raise ValueError(f"window must be at least 2 points, not {size}")
    else:
        size, span = 0, _span(window, x, kind)
    least = size or 2 if min_points is None else index(min_points)
    if not 1 <= least <= (size or inf):
        raise ValueError(f"min_points must be from 1 to the window's count, not {min_points}")
    beyond = 2 * len(x) + 2  # no window needs more, even if it is centred
    windows = Windows(x, rests, y, min(size, beyond), span, min(max(least, 2), beyond), center)
    table: Any = _TableOnDemand(windows, TIME_FLAGS.get(kind, 0))
    return Lines(table, "ols")
