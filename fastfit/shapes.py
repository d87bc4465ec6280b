"""The table of shapes: for each, the class that holds many results as arrays."""

from enum import IntEnum
from typing import final

import numpy as np
from numpy.typing import ArrayLike

from fastfit._core.data.origins import less_origin
from fastfit._core.results.flat import Extra
from fastfit._core.results.many import Shapes, restore_many
from fastfit._core.shapes.fields import Field
from fastfit._core.shapes.line.geometry import Geometry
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
class Lines(Shapes[Line], Geometry, single=Line):
    """Many lines. Each field of `Line` is an array here; ``np.asarray`` gives slope, intercept."""

    __slots__ = ()
    slope: Field[Floats]
    intercept: Field[Floats]
    angle: Field[Floats]
    point: Field[Floats]
    direction: Field[Floats]
    normal: Field[Floats]
    r_squared: Field[Floats]
    slope_stderr: Field[Floats]
    intercept_stderr: Field[Floats]
    angle_stderr: Field[Floats]
    covariance: Field[Floats]
    endpoints: Extra[Floats]
    form_error: Extra[Floats]

    def predict(self, x: ArrayLike) -> Floats:
        """Return each line's y at x, which runs along a last axis. A vertical line gives NaN."""
        stored = {name: column[..., None] for name, column in self._table.by_name().items()}
        offsets = less_origin(x, stored["x"], "x")
        slope = np.where(np.isinf(stored["slope"]), np.nan, stored["slope"])
        with np.errstate(divide="ignore", invalid="ignore"):
            rise = stored["level"] / stored.get("normal_y", 1.0)
        y: Floats = slope * offsets + rise + stored["y"]
        return y if np.ndim(x) else y[..., 0]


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
