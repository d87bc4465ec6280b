"""The table of shapes: for each, the class that holds many results as arrays."""

from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from fastfit._core.data.origins import less_origin
from fastfit._core.results.many import Shapes, restore_many
from fastfit._types import Floats
from fastfit.circle import Circle
from fastfit.ellipse import Ellipse
from fastfit.line import Line

_restore = restore_many  # the name that pickles of version 1 call


class Status(IntEnum):
    """How a group's fit ended. Unless it is OK, the row holds NaN."""

    OK = 0
    TOO_FEW_POINTS = 1
    DEGENERATE = 2
    NOT_CONVERGED = 3


class Lines(Shapes[Line], single=Line):
    """Many lines. Each field of `Line` is an array here; ``np.asarray`` gives slope, intercept."""

    __slots__ = ()
    slope: Floats
    intercept: Floats
    angle: Floats
    point: Floats
    direction: Floats
    normal: Floats
    r_squared: Floats
    slope_stderr: Floats
    intercept_stderr: Floats
    angle_stderr: Floats
    covariance: Floats
    endpoints: Floats | None

    def predict(self, x: ArrayLike) -> Floats:
        """Return each line's y at x, which runs along a last axis. A vertical line gives NaN."""
        stored = {name: column[..., None] for name, column in self._table.by_name().items()}
        origin = np.fmin.reduce(stored["x"], axis=None, initial=np.inf)
        origin = origin if 2**53 <= origin < np.inf else 0.0  # for timestamps in nanoseconds
        values = less_origin(x, origin, "x")
        slope = np.where(np.isinf(stored["slope"]), np.nan, stored["slope"])
        with np.errstate(divide="ignore", invalid="ignore"):
            rise = stored["level"] / stored.get("normal_y", 1.0)
        y: Floats = slope * (values - (stored["x"] - origin)) + rise + stored["y"]
        return y if np.ndim(values) else y[..., 0]


class Circles(Shapes[Circle], single=Circle):
    """Many circles. Each field of `Circle` is an array here; ``np.asarray`` gives x, y, r."""

    __slots__ = ()
    center: Floats
    radius: Floats
    center_stderr: Floats
    radius_stderr: Floats
    covariance: Floats
    coverage: Floats | None
    score: Floats | None


class Ellipses(Shapes[Ellipse], single=Ellipse):
    """Many ellipses. Each field is an array here; ``np.asarray`` gives x, y, a, b, angle."""

    __slots__ = ()
    center: Floats
    axes: Floats
    angle: Floats
    center_stderr: Floats
    axes_stderr: Floats
    angle_stderr: Floats
    covariance: Floats
    coverage: Floats | None
    score: Floats | None
