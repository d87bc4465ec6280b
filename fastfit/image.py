"""Find every circle in an image."""

from typing import Literal

from numpy.typing import ArrayLike

from fastfit._core.image.detect import search
from fastfit._types import Radius
from fastfit.shapes import Circles


def detect_circles(
    image: ArrayLike,
    *,
    radius: Radius = None,
    max_circles: int | None = None,
    rings: Literal["edges", "centerline"] = "edges",
    polarity: Literal["any", "dark", "light"] = "any",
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
        Report only radii within these bounds; either may be None. The default is from 2.5 up.
        One number stands for the radii within 1 pixel or 5% of it, whichever is more.
    max_circles : int, optional
        Report only this many, the best.
    rings : {"edges", "centerline"}
        Whether a ring gives its two edges or its middle. One under about 3.5 pixels wide always
        gives its middle.
    mask : array_like of bool, optional
        (height, width), true where to look. The other pixels have no effect and may be NaN, as
        may those that a masked array hides.

    Returns
    -------
    Circles
        Best first, and empty if there are none. `score` is minus the natural logarithm of how
        many circles as clear chance would give, and `coverage` the share of the rim that was seen.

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
