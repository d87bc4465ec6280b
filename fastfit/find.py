"""Find every line, circle or ellipse among points."""

from numpy.typing import ArrayLike

from fastfit._core.data.grouping import pooled
from fastfit._core.find.cloud import find_shapes
from fastfit._core.shapes.circle.descriptor import CIRCLE
from fastfit._core.shapes.ellipse.descriptor import ELLIPSE
from fastfit._core.shapes.line.descriptor import LINE
from fastfit._types import NanPolicy, Radius, Seed
from fastfit.shapes import Circles, Ellipses, Lines


def find_lines(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    threshold: float | None = None,
    max_lines: int | None = None,
    max_gap: float | None = None,
    nan_policy: NanPolicy = "raise",
    seed: Seed = 0,
) -> Lines:
    """Find every line segment that chance does not explain, the one with most points first.

    Parameters
    ----------
    x, y : array_like
        As for `fit_line`, in the same units and in any order; at most 100 million points.
        A list of contours is searched as one cloud, and labelled in that order.
    threshold : float, optional
        The largest distance of a point from its line. By default each line gets its own.
    max_lines : int, optional
        Return only this many of the best.
    max_gap : float, optional
        Split a line where its points are farther apart than this; ``np.inf`` never splits. By
        default a line ends at a gap that its own spacing does not explain.
    nan_policy : {"raise", "omit"}
    seed : int or numpy.random.Generator

    Returns
    -------
    Lines
        With each line's `endpoints`, and `labels`: each point's row, or -1. A point where lines
        cross goes to the nearer. It is empty if there is no line.

    Examples
    --------
    >>> import numpy as np, fastfit as ff
    >>> step = np.linspace(0, 1, 40)
    >>> x, y = np.r_[4 * step, np.full(30, 5.0)], np.r_[3 * step, -2 * step[:30]]
    >>> lines = ff.find_lines(x, y)
    >>> lines.n, lines.slope
    (array([40, 30]), array([0.75,  inf]))
    """
    records, labels, ends = find_shapes(
        LINE, ELLIPSE, *pooled(x, y), None, threshold, max_lines, max_gap, nan_policy, seed
    )
    return Lines._of_fits(
        records, "orthogonal", {"endpoints": ends.reshape(-1, 2, 2)}, {"labels": labels}
    )


def find_circles(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    radius: Radius = None,
    threshold: float | None = None,
    max_circles: int | None = None,
    nan_policy: NanPolicy = "raise",
    seed: Seed = 0,
) -> Circles:
    """Find every circle or arc that chance does not explain, the one with most points first.

    Parameters
    ----------
    x, y : array_like
        As for `fit_circle`, in any order; at most 100 million points.
        A list of contours is searched as one cloud, and labelled in that order.
    radius : float or (low, high), optional
        A known radius, or bounds on it, either of which may be None.
    threshold : float, optional
        The largest distance of a point from its circle. By default each circle gets its own.
    max_circles : int, optional
        Return only this many of the best.
    nan_policy : {"raise", "omit"}
    seed : int or numpy.random.Generator

    Returns
    -------
    Circles
        With each circle's `coverage`, and `labels`: each point's row, or -1. A point where
        circles cross goes to the nearer. It is empty if there is no circle.

    Examples
    --------
    >>> import numpy as np, fastfit as ff
    >>> angle = np.arange(100.0)
    >>> radius = np.where(angle < 60, 5, 3)
    >>> circles = ff.find_circles(radius * np.cos(angle), radius * np.sin(angle))
    >>> circles.n, circles.radius
    (array([60, 40]), array([5., 3.]))
    """
    records, labels, ends = find_shapes(
        CIRCLE, ELLIPSE, *pooled(x, y), radius, threshold, max_circles, None, nan_policy, seed
    )
    return Circles._of_fits(records, "geometric", {"coverage": ends[:, 0]}, {"labels": labels})


def find_ellipses(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    threshold: float | None = None,
    max_ellipses: int | None = None,
    nan_policy: NanPolicy = "raise",
    seed: Seed = 0,
) -> Ellipses:
    """Find every ellipse that chance does not explain, the one with most points first.

    A circle that is seen most of the way round counts as an ellipse.

    Parameters
    ----------
    x, y : array_like
        As for `fit_ellipse`, in any order; at most 100 million points.
        A list of contours is searched as one cloud, and labelled in that order.
    threshold : float, optional
        The largest distance of a point from its ellipse. By default each ellipse gets its own.
    max_ellipses : int, optional
        Return only this many of the best.
    nan_policy : {"raise", "omit"}
    seed : int or numpy.random.Generator

    Returns
    -------
    Ellipses
        With each ellipse's `coverage`, and `labels`: each point's row, or -1. A point where
        ellipses cross goes to the nearer. It is empty if there is no ellipse.

    Examples
    --------
    >>> import numpy as np, fastfit as ff
    >>> angle = np.arange(100.0)
    >>> ring = np.c_[np.cos(angle), np.sin(angle)]
    >>> ellipses = ff.find_ellipses([ring * (5, 3), ring[:60] * (1, 2) + 9])
    >>> ellipses.n, ellipses.axes.round(6).tolist()
    (array([100,  60]), [[5.0, 3.0], [2.0, 1.0]])
    """
    records, labels, ends = find_shapes(
        ELLIPSE, ELLIPSE, *pooled(x, y), None, threshold, max_ellipses, None, nan_policy, seed
    )
    return Ellipses._of_fits(records, "geometric", {"coverage": ends[:, 0]}, {"labels": labels})
