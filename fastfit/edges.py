"""Find an image's edges, as chains of points or as straight segments."""

from numpy.typing import ArrayLike

from fastfit._core.image.segments import contours, lines
from fastfit._types import Floats
from fastfit.shapes import Lines


def detect_edges(image: ArrayLike, *, mask: ArrayLike | None = None) -> list[Floats]:
    """Trace the edges in an image, below a pixel. There are no thresholds to set.

    Parameters
    ----------
    image, mask : array_like
        As for `detect_circles`.

    Returns
    -------
    list of (n, 2) arrays
        The points (x, y) of each chain in order, longest chain first. A chain ends at a sharp
        corner or a junction. Each is ready for `fit_circle`, `find_lines` and their kin.

    Examples
    --------
    >>> import numpy as np, fastfit as ff
    >>> y, x = np.indices((80, 100))
    >>> image = np.clip(20.5 - np.hypot(x - 40.3, y - 35.6), 0, 1)
    >>> (rim,) = ff.detect_edges(image)
    >>> ff.fit_circle(rim).center.round(1).tolist()
    [40.3, 35.6]
    """
    return contours.detect(image, mask)


def detect_lines(
    image: ArrayLike,
    *,
    min_length: float | None = None,
    max_gap: float | None = None,
    mask: ArrayLike | None = None,
) -> Lines:
    """Find the straight edges in an image, as segments. There are no thresholds to set.

    A drawn line up to about 2 pixels wide gives its middle, and a wider one its two sides. A curve
    gives nothing.

    Parameters
    ----------
    image, mask : array_like
        As for `detect_circles`.
    min_length : float, optional
        Report only segments of at least this many pixels, once they are joined.
    max_gap : float, optional
        Join segments that continue one another across gaps of up to this many pixels, whichever
        side of each is the brighter. The default is 4.

    Returns
    -------
    Lines
        Longest first, and empty if there are none. `endpoints` is (n, 2, 2), with the brighter side
        on the right of the way from the first end to the second, as the image is shown. `contrast`
        is the step in brightness, `coverage` the share of the length that is not a joined gap, and
        `score` says how far each stands out from chance. `is_stroke` marks the middle of a thin
        line, whose `contrast` is negative if it is dark.

    Examples
    --------
    >>> import numpy as np, fastfit as ff
    >>> image = np.zeros((80, 100))
    >>> image[20:50, 10:90] = 1
    >>> np.linalg.norm(np.diff(ff.detect_lines(image).endpoints, axis=1), axis=2).round().ravel()
    array([80., 80., 30., 30.])
    """
    fits, fields = lines.detect(Lines._descriptor, image, mask, min_length, max_gap)
    return Lines._of_fits(fits, "edges", fields)
