"""The classes that hold many lines, circles or ellipses as arrays, and the status of each row."""

from enum import IntEnum
from typing import Any, final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastfit._core.data.times import times_of
from fastfit._core.results.extras import Extra
from fastfit._core.results.many import Shapes, restore_many
from fastfit._core.shapes.fields import Field
from fastfit._core.shapes.line.geometry import Geometry
from fastfit._regression import Regression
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


@final
class Lines(Regression, Shapes[Line], Geometry, single=Line):
    """Many lines. Each field of `Line` is an array here; ``np.asarray`` gives slope, intercept."""

    __slots__ = ()
    slope: Field[Floats]
    intercept: Field[Floats]
    angle: Field[Floats]
    point: Field[Floats]
    direction: Field[Floats]
    normal: Field[Floats]
    r_squared: Field[Floats]
    p_value: Field[Floats]
    slope_stderr: Field[Floats]
    intercept_stderr: Field[Floats]
    angle_stderr: Field[Floats]
    covariance: Field[Floats]
    endpoints: Extra[Floats]
    form_error: Extra[Floats]
    coverage: Extra[Floats]
    score: Extra[Floats]
    contrast: Extra[Floats]
    edge_points: Extra[NDArray[np.object_]]
    edge_contrasts: Extra[NDArray[np.object_]]
    calipers: Extra[NDArray[np.object_]]
    is_stroke: Extra[NDArray[np.bool_]]

    def predict(self, x: ArrayLike) -> Floats:
        """Return each line's y at x, which runs along a last axis. A vertical line gives NaN."""
        stored = {name: column[..., None] for name, column in self._table.by_name().items()}
        offsets = self._offsets(x, stored["x"])
        slope = np.where(np.isinf(stored["slope"]), np.nan, stored["slope"])
        with np.errstate(divide="ignore", invalid="ignore"):
            rise = stored["level"] / stored.get("normal_y", 1.0)
        y: Floats = slope * offsets + rise + stored["y"]
        return y if np.ndim(x) else y[..., 0]

    def _residuals(self, x: Any, y: Any) -> Floats:
        if y is not None and times_of(x) is not None:
            return self._residuals_at_times(x, y)
        return super()._residuals(x, y)


@final
class Circles(Shapes[Circle], single=Circle):
    """Many circles. Each field of `Circle` is an array here; ``np.asarray`` gives x, y, r."""

    __slots__ = ()
    center: Field[Floats]
    radius: Field[Floats]
    center_stderr: Field[Floats]
    radius_stderr: Field[Floats]
    covariance: Field[Floats]
    form_error: Extra[Floats]
    coverage: Extra[Floats]
    score: Extra[Floats]
    contrast: Extra[Floats]
    ring_side: Extra[NDArray[np.str_]]
    edge_points: Extra[NDArray[np.object_]]
    edge_contrasts: Extra[NDArray[np.object_]]
    calipers: Extra[NDArray[np.object_]]


@final
class Ellipses(Shapes[Ellipse], single=Ellipse):
    """Many ellipses. Each field is an array here; ``np.asarray`` gives x, y, a, b, angle."""

    __slots__ = ()
    center: Field[Floats]
    axes: Field[Floats]
    angle: Field[Floats]
    center_stderr: Field[Floats]
    axes_stderr: Field[Floats]
    angle_stderr: Field[Floats]
    covariance: Field[Floats]
    coverage: Extra[Floats]
    score: Extra[Floats]
    contrast: Extra[Floats]
    ring_side: Extra[NDArray[np.str_]]
    form_error: Extra[Floats]
    edge_points: Extra[NDArray[np.object_]]
    edge_contrasts: Extra[NDArray[np.object_]]
    calipers: Extra[NDArray[np.object_]]
