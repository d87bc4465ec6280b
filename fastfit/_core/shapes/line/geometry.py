"""Where lines meet, and at what angle. One line or many: arrays of lines broadcast."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastfit._core.base.errors import DegenerateError

Floats = NDArray[np.float64]

# Directions are parallel if their cross product is within this share of its two terms: the
# rounding of a fitted direction.
PARALLEL = 8 * np.finfo(float).eps


def _directions(first: Any, second: Any) -> tuple[Floats, Floats]:
    if not isinstance(second, Geometry):
        raise TypeError(f"other must be a Line or Lines, not {type(second).__name__}")
    own, other = first.direction, second.direction
    try:
        np.broadcast(own, other)
    except ValueError:
        shapes = f"{own.shape[:-1]} and {other.shape[:-1]}"
        raise ValueError(f"lines of shapes {shapes} do not broadcast") from None
    return own, other


def _cross_terms(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    return a[..., 0] * b[..., 1], a[..., 1] * b[..., 0]


class Geometry:
    """The methods that `Line` and `Lines` share."""

    __slots__ = ()
    point: Any
    direction: Any

    def angle_to(self, other: "Geometry") -> Any:
        """Return the least turn from this line to the other: radians, in (-pi/2, pi/2].

        It is positive from the x axis towards the y axis. Arrays of lines broadcast.
        """
        own, theirs = _directions(self, other)
        sine, cosine = np.subtract(*_cross_terms(own, theirs)), (own * theirs).sum(-1)
        angle = np.arctan2(np.where(cosine < 0, -sine, sine), abs(cosine))
        angle = np.where(angle == -np.pi / 2, np.pi / 2, angle) + 0.0
        return angle if np.ndim(angle) else float(angle)

    def intersection(self, other: "Geometry") -> Floats:
        """Return the (x, y) where the lines cross, even beyond the ends of segments.

        Two parallel lines raise `DegenerateError`. Arrays of lines broadcast, and give NaN there.
        """
        own, theirs = _directions(self, other)
        plus, minus = _cross_terms(own, theirs)
        is_parallel = abs(plus - minus) <= PARALLEL * (abs(plus) + abs(minus))
        if is_parallel.ndim == 0 and is_parallel:
            raise DegenerateError("the lines are parallel, so they have no intersection")
        gap = np.subtract(*_cross_terms(other.point - self.point, theirs))
        step = gap / np.where(is_parallel, np.nan, plus - minus)
        corner: Floats = self.point + step[..., None] * own
        return corner
