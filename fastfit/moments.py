"""Fit points that come a chunk at a time, in constant memory."""

from typing import Literal, Self

from numpy.typing import ArrayLike

from fastfit._core.drivers.stream import Accumulator
from fastfit._core.shapes.circle.descriptor import CIRCLE
from fastfit._core.shapes.line.descriptor import LINE
from fastfit._core.shapes.plane.descriptor import PLANE
from fastfit._types import LineMethod, NanPolicy
from fastfit.circle import Circle
from fastfit.line import Line
from fastfit.space import Plane


class Moments:
    """The centred sums of any number of points, which give their line, plane or algebraic circle.

    Add points with `update`, and join the sums of separate chunks with ``a + b``, ``a += b`` or
    `sum`. A Moments can be pickled, and threads may update one together.

    Examples
    --------
    >>> import fastfit as ff
    >>> first = ff.Moments().update([0, 1], [1, 3])
    >>> second = ff.Moments().update([2, 3], [4, 8])
    >>> (first + second).line(method="ols")
    Line(slope=2.2, intercept=0.7, rms=0.671, n=4, method='ols')
    """

    __slots__ = ("_sums",)

    def __init__(self) -> None:
        self._sums = Accumulator()

    @property
    def n(self) -> int:
        """The number of points used so far."""
        return self._sums.count

    def update(
        self,
        x: ArrayLike,
        y: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        *,
        nan_policy: NanPolicy = "raise",
    ) -> Self:
        """Add a chunk of points. If it raises, nothing has been added.

        Parameters
        ----------
        x, y, weights, nan_policy
            As for `fit_line`. In a chunk without weights, each point has a weight of one.

        Returns
        -------
        Moments
            This one, changed.

        Examples
        --------
        >>> import fastfit as ff
        >>> ff.Moments().update([0, 1, 2], [1, 3, 4]).update([(3, 8)])
        Moments(n=4)
        """
        self._sums.update(x, y, weights, nan_policy)
        return self

    def line(self, method: LineMethod | None = None, *, through: ArrayLike | None = None) -> Line:
        """Return the line that `fit_line` would give for all the points so far.

        Parameters
        ----------
        method : {"ols", "orthogonal"}
            y on x, or perpendicular distances. The sums cannot tell which suits the points.
        through
            As for `fit_line`.

        Examples
        --------
        >>> import fastfit as ff
        >>> ff.Moments().update([1, 2], [3, 6]).line("ols", through=(0, 0)).slope
        3.0
        """
        if method is None:
            raise TypeError('Moments.line needs a method: "ols" for y on x, or "orthogonal"')
        return self._sums.line(LINE, method, through)

    def circle(self, method: Literal["hyper", "taubin", "pratt", "kasa"] = "hyper") -> Circle:
        """Return the algebraic circle that `fit_circle` would give for all the points so far.

        Its `rms` and standard errors are NaN, for they need the points' distances.

        Parameters
        ----------
        method : {"hyper", "taubin", "pratt", "kasa"}

        Examples
        --------
        >>> import fastfit as ff
        >>> ff.Moments().update([0, 6, 0], [0, 0, 8]).circle()
        Circle(center=(3, 4), radius=5, rms=nan, n=3, method='hyper')
        """
        return self._sums.circle(CIRCLE, method)

    def plane(self) -> Plane:
        """Return the plane that `fit_plane` would give for all the points so far.

        Examples
        --------
        >>> import fastfit as ff
        >>> ff.Moments().update([(0, 0, 1), (4, 0, 1)]).update([(0, 3, 1)]).plane().normal
        array([0., 0., 1.])
        """
        return self._sums.flat(PLANE, None, None)

    def __iadd__(self, other: "Moments") -> Self:
        if not isinstance(other, Moments):
            return NotImplemented
        self._sums.merge(other._sums)
        return self

    def __add__(self, other: "Moments") -> Self:
        return self.__copy__().__iadd__(other)

    def __radd__(self, zero: int) -> Self:  # where `sum` starts
        return self.__copy__() if isinstance(zero, int) and zero == 0 else NotImplemented

    def __copy__(self) -> Self:
        return type(self)().__iadd__(self)

    def __getstate__(self) -> Accumulator:
        return self._sums

    def __setstate__(self, sums: Accumulator) -> None:
        self._sums = sums

    def __repr__(self) -> str:
        return f"Moments(n={self.n})"
