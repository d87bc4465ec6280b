"""Measure an edge near a place that the caller knows, with calipers across it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastfit import widths
from fastfit._core.base.errors import DegenerateError
from fastfit._core.image.gauge.readings import Calipers
from fastfit._readings import (
    field_of,
    is_point,
    is_result,
    many,
    measured,
    nominal_rows,
    one,
    ragged,
    read_each,
)
from fastfit._types import Floats, Pick, Polarity
from fastfit.circle import Circle
from fastfit.ellipse import Ellipse
from fastfit.line import Line
from fastfit.shapes import Circles, Ellipses, Lines, Status
from fastfit.widths import Width, Widths


def measure_circle(
    image: ArrayLike,
    center: ArrayLike | Circle | Circles,
    radius: ArrayLike | None = None,
    *,
    search: float | None = None,
    polarity: Polarity = "any",
    pick: Pick = "strongest",
    calipers: int | None = None,
    arc: tuple[float, float] | None = None,
    mask: ArrayLike | None = None,
    threshold: float | None = None,
    min_contrast: float | None = None,
) -> Any:
    """Measure the circular edge near a nominal circle, or near each of many.

    Calipers scan outward across the nominal circle. Each finds one edge point, and a robust fit
    passes over those that lie on burrs, chips or dirt.

    Parameters
    ----------
    image : array_like
        As for `detect_circles`. Only the pixels near the circle are read.
    center : (x, y), (n, 2) array_like, Circle or Circles
        x is the column and y the row. A result gives the radius too.
    radius : float or (n,) array_like
    search : float, optional
        How many pixels to each side the edge may lie; by default a tenth of the radius, but from 5
        to 20.
    polarity : {"any", "dark", "light"}
        Whether the inside is darker or lighter than the outside.
    pick : {"strongest", "first", "last", "nearest"}
        Which edge a caliper takes if it crosses several. The first is the innermost.
    calipers : int, optional
        How many; by default one for every 4 pixels, and at least 16.
    arc : (start, end), optional
        Measure only from one angle to the other, in radians from +x toward +y.
    mask : array_like of bool, optional
        (height, width), true where to look.
    threshold : float, optional
        An inlier's largest distance from the fit; by default 4 rms residuals (fewer among
        clutter), and at least 0.25.
    min_contrast : float, optional
        The least step in brightness that is an edge; by default a quarter of the usual one.

    Returns
    -------
    Circle, or Circles for many
        With an entry for each caliper in `edge_points`, `edge_contrasts` (both NaN where it found
        no edge), `inliers` and `calipers`; and with `contrast`, `coverage` and `form_error`.

    Raises
    ------
    DegenerateError
        If too few calipers agree on an edge. Among many circles, that one gets NaN and a `status`.

    Examples
    --------
    >>> import numpy as np, fastfit as ff
    >>> y, x = np.indices((80, 100))
    >>> image = np.clip(20.5 - np.hypot(x - 40.3, y - 35.6), 0, 1)
    >>> circle = ff.measure_circle(image, (41, 35), 22)
    >>> circle.center.round(1).tolist(), round(circle.radius, 1)
    ([40.3, 35.6], 20.0)
    """
    gauge = Calipers(
        Circles._descriptor, image, mask, search, polarity, pick, calipers, arc, threshold,
        min_contrast,
    )  # fmt: skip
    if is_result(center, radius):
        center, radius = field_of(center, "center"), field_of(center, "radius")
    if isinstance(radius, (float, int)) and is_point(center):  # spare a hot loop the arrays
        x, y = center
        return one(Circles, gauge.across_arc(x, y, radius, radius, 0)[0])
    rows = nominal_rows(center=center, radius=radius)
    return measured(Circles, lambda x, y, r: gauge.across_arc(x, y, r, r, 0), rows)


def measure_ellipse(
    image: ArrayLike,
    center: ArrayLike | Ellipse | Ellipses | Circle | Circles,
    axes: ArrayLike | None = None,
    angle: ArrayLike | None = None,
    *,
    search: float | None = None,
    polarity: Polarity = "any",
    pick: Pick = "strongest",
    calipers: int | None = None,
    arc: tuple[float, float] | None = None,
    mask: ArrayLike | None = None,
    threshold: float | None = None,
    min_contrast: float | None = None,
) -> Any:
    """Measure the elliptical edge near a nominal ellipse, or near each of many.

    `axes` are the two semi-axes, and `angle` is that of the first, in radians from +x toward +y.
    An earlier ellipse or circle may stand for all three arguments. The options and the extra fields
    are those of `measure_circle`; the angles of `arc` are seen from the centre.

    Returns
    -------
    Ellipse, or Ellipses for many

    Examples
    --------
    >>> import numpy as np, fastfit as ff
    >>> y, x = np.indices((80, 100))
    >>> image = np.clip(0.5 + 10 * (1 - np.hypot((x - 50.3) / 30, (y - 35.6) / 15)), 0, 1)
    >>> ellipse = ff.measure_ellipse(image, (51, 35), (29, 16), 0.05)
    >>> ellipse.center.round(1).tolist(), ellipse.axes.round().tolist()
    ([50.3, 35.6], [30.0, 15.0])
    """
    gauge = Calipers(
        Ellipses._descriptor, image, mask, search, polarity, pick, calipers, arc, threshold,
        min_contrast,
    )  # fmt: skip
    if is_result(center, axes, angle):
        if isinstance(center, (Circle, Circles)):
            axes, angle = np.stack([center.radius] * 2, axis=-1), 0
        else:
            axes, angle = field_of(center, "axes"), field_of(center, "angle")
        center = field_of(center, "center")
    return measured(Ellipses, gauge.across_arc, nominal_rows(center=center, axes=axes, angle=angle))


def _segments(start: Any, end: Any) -> Floats:
    if is_result(start, end):
        start, end = np.moveaxis(field_of(start, "endpoints"), -2, 0)
    return nominal_rows(start=start, end=end)


def measure_line(
    image: ArrayLike,
    start: ArrayLike | Line | Lines,
    end: ArrayLike | None = None,
    *,
    search: float | None = None,
    polarity: Polarity = "any",
    pick: Pick = "strongest",
    calipers: int | None = None,
    mask: ArrayLike | None = None,
    threshold: float | None = None,
    min_contrast: float | None = None,
) -> Any:
    """Measure the straight edge near a nominal segment, or near each of many.

    `start` and `end` are points (x, y) or arrays of them; lines that have `endpoints` may stand for
    both. The options and the extra fields are those of `measure_circle`. The inside is on the right
    of the way from start to end, as the image is shown: below a segment that runs to the right.
    The default `search` is a twentieth of the length, but from 5 to 20 pixels.

    Returns
    -------
    Line, or Lines for many
        Its `endpoints` are the points of the line nearest `start` and `end`.

    Examples
    --------
    >>> import numpy as np, fastfit as ff
    >>> y, x = np.indices((80, 100))
    >>> image = np.clip(y - 0.1 * x - 29.5, 0, 1)
    >>> ff.measure_line(image, (10, 31), (90, 39), polarity="light").endpoints.round(1).tolist()
    [[10.0, 31.0], [90.0, 39.0]]
    """
    gauge = Calipers(
        Lines._descriptor, image, mask, search, polarity, pick, calipers, None, threshold,
        min_contrast,
    )  # fmt: skip
    return measured(Lines, gauge.across_line, _segments(start, end))


def measure_width(
    image: ArrayLike,
    start: ArrayLike | Line | Lines,
    end: ArrayLike | None = None,
    *,
    width: float | None = None,
    search: float | None = None,
    polarity: Polarity = "any",
    pick: Pick = "strongest",
    calipers: int | None = None,
    mask: ArrayLike | None = None,
    threshold: float | None = None,
    min_contrast: float | None = None,
) -> Any:
    """Measure the width of the bar or slot that runs along a segment, or along each of many.

    `start` and `end` lie near its middle line. Each caliper takes a pair of opposite edges, by
    default the strong pair that the segment lies between. The other options are those of
    `measure_line`.

    Parameters
    ----------
    width : float, optional
        The nominal width. Each edge is then sought within `search` of its own nominal place.
    search : float, optional
        Without `width`, how far from the segment the edges may lie. The default is 20 pixels. If no
        bar is that near, one that holds the segment is sought out to the segment's own length.
    polarity : {"any", "dark", "light"}
        Whether the bar is darker or lighter than what lies beside it.

    Returns
    -------
    Width, or Widths for many

    Raises
    ------
    DegenerateError
        If too few calipers find both edges, or if blur merges them, as under about 3 pixels.

    Examples
    --------
    >>> import numpy as np, fastfit as ff
    >>> y, x = np.indices((80, 100))
    >>> image = np.tanh(y - 36.3) - np.tanh(y - 43.8)
    >>> round(ff.measure_width(image, (10, 40), (90, 41)).width, 1)
    7.5
    """
    gauge = Calipers(
        Lines._descriptor, image, mask, search, polarity, pick, calipers, None, threshold,
        min_contrast, 2, width,
    )  # fmt: skip
    rows = _segments(start, end)
    if rows.ndim == 1:
        right, left = gauge.across_line(*rows.tolist())
        if right[0]["status"] == Status.DEGENERATE:
            raise DegenerateError("the bar is too narrow to tell its width from the image's blur")
        edges = one(Lines, right), one(Lines, left)
        fields = widths.between(right, left, gauge.shared)
        if not fields["coverage"]:
            raise DegenerateError("too few calipers found both edges of the bar")
        return Width(**fields, edges=edges)
    pairs, bars = [], []
    for right, left in read_each(gauge.across_line, rows, 2):
        pairs.append((right, left))
        bars.append(widths.between(right, left, gauge.shared))
    columns: dict[str, Any] = {
        **{name: np.array([bar[name] for bar in bars], float) for name in widths.NUMBERS},
        **{name: ragged([bar[name] for bar in bars]) for name in ("widths", "inliers")},
        "edges": tuple(many(Lines, [pair[side] for pair in pairs]) for side in (0, 1)),
    }
    return Widths(**columns)
