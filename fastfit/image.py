"""Find every circle or ellipse in an image."""

from typing import Literal

from numpy.typing import ArrayLike

from fastfit._core.image.detect import search
from fastfit._types import Polarity, Radius
from fastfit.shapes import Circles, Ellipses


def detect_circles(
    image: ArrayLike,
    *,
    radius: Radius = None,
    max_circles: int | None = None,
    rings: Literal["edges", "centerline"] = "edges",
    polarity: Polarity = "any",
    min_score: float | None = None,
    mask: ArrayLike | None = None,
) -> Circles:
    """Find and measure the circles in an image. There are no thresholds to set.

    x is the column and y the row, with pixel centres on the integers. A circle in perspective is
    reported with its centre and the mean of its semi-axes.

    Parameters
    ----------
    image : array_like
        (height, width) grey, or (height, width, 3 or 4) colour in RGB or BGR order, of any real
        type and range. A fourth channel is ignored. At most 2**28 pixels.
    radius : (low, high) or float, optional
        Search only for radii within these bounds, which is faster and finds fainter circles.
        Either may be None; the default is from 2.5 up. One number stands for the radii within
        1 pixel or 5% of it, whichever is more.
    max_circles : int, optional
        Report only this many, the best.
    rings : {"edges", "centerline"}
        Whether a ring gives its two edges or its middle. A drawn line under about 3.5 pixels wide
        always gives its middle.
    polarity : {"any", "dark", "light"}
        Report only circles whose inside is darker, or lighter, than what surrounds them.
    min_score : float, optional
        The least `score` to report; 9 by default. Lower it to find more, and more that are false.
    mask : array_like of bool, optional
        (height, width), true where to look. The other pixels have no effect and may be NaN, as
        may those that a masked array hides.

    Returns
    -------
    Circles
        Best first, and empty if there are none. `score` says how far each stands out from chance,
        `coverage` is the share of its rim that was seen, `contrast` the brightness inside less
        that outside, and `ring_side` is "outer", "inner", "middle" or "none".

    Examples
    --------
    >>> import numpy as np, fastfit as ff
    >>> y, x = np.indices((80, 100))
    >>> image = np.clip(20.5 - np.hypot(x - 40.3, y - 35.6), 0, 1)
    >>> np.asarray(ff.detect_circles(image)).round(1).tolist()
    [[40.3, 35.6, 20.0]]
    """
    fits, fields = search.detect(
        Circles._descriptor, image, mask, radius, rings, polarity, min_score, max_circles
    )
    return Circles._of_fits(fits, "edges", fields)


def detect_ellipses(
    image: ArrayLike,
    *,
    radius: Radius = None,
    max_ellipses: int | None = None,
    rings: Literal["edges", "centerline"] = "edges",
    polarity: Polarity = "any",
    min_score: float | None = None,
    mask: ArrayLike | None = None,
) -> Ellipses:
    """Find and measure the ellipses in an image, circles included. There are no thresholds to set.

    The arguments and the extra fields are those of `detect_circles`. `radius` bounds the mean of
    the two semi-axes.

    Returns
    -------
    Ellipses
        Best first, and empty if there are none. `angle` runs from +x toward +y.

    Examples
    --------
    >>> import numpy as np, fastfit as ff
    >>> y, x = np.indices((80, 100))
    >>> image = np.clip(0.5 + 10 * (1 - np.hypot((x - 50.3) / 30, (y - 35.6) / 15)), 0, 1)
    >>> (ellipse,) = ff.detect_ellipses(image)
    >>> ellipse.center.round(1).tolist(), ellipse.axes.round().tolist()
    ([50.3, 35.6], [30.0, 15.0])
    """
    fits, fields = search.detect(
        Ellipses._descriptor, image, mask, radius, rings, polarity, min_score, max_ellipses
    )
    return Ellipses._of_fits(fits, "edges", fields)
