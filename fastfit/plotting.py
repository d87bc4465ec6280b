"""Draw results with Matplotlib, which is imported only when something is drawn."""

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from fastfit._extras import needing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from fastfit import PolynomialFit
    from fastfit._core.results.many import Shapes
    from fastfit._core.results.single import Result


def plot(
    result: "Result | Shapes[Any] | PolynomialFit",
    x: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    offsets: ArrayLike | None = None,
    image: ArrayLike | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw any result, with the points or the image that it came from. Needs the `plot` extra.

    Outliers are grey crosses, and each of several shapes shares a colour with its points.

    Parameters
    ----------
    result : one shape, a set of shapes, or a PolynomialFit
    x, y, groups, offsets : array_like, optional
        The points, as they were given to the fit.
    image : array_like, optional
        Shown beneath, with pixel centres on the integers.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import fastfit as ff
    >>> x, y = [0, 1, 2, 3, 4, 5, 6], [0, 1, 2, 9, 4, 5, 6]
    >>> ax = ff.plot(ff.fit_line(x, y, robust=True), x, y)
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['6 inliers', '1 outlier', 'ols fit']
    """
    with needing("plot"):
        from fastfit import _drawing

    return _drawing.draw(result, x, y, groups, offsets, image, ax)
