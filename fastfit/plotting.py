"""Draw results with Matplotlib, which is imported only when something is drawn."""

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from fastfit._extras import needing
from fastfit._types import Labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from fastfit import PolynomialFit, PolynomialFits, Width, Widths
    from fastfit._core.results.many import Shapes
    from fastfit._core.results.single import Result


def plot(
    result: "Result | Shapes[Any] | PolynomialFit | PolynomialFits | Width | Widths",
    x: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    groups: Labels | None = None,
    offsets: ArrayLike | None = None,
    axis: int | str | None = None,
    image: ArrayLike | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw any result, with the points or the image that it came from. Needs the `plot` extra.

    Outliers are grey crosses, and each of several shapes shares a colour with its points. One
    regression has the 95% band of its mean.

    Parameters
    ----------
    result : one shape, width or polynomial, or a set of them
    x, y, groups, offsets, axis : optional
        The points, as they were given to the fit. Columns with names label the axes.
    image : array_like, optional
        Shown beneath, with pixel centres on the integers. Shapes over it are thin and numbered,
        and measured ones show their calipers.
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
    ['6 inliers', '1 outlier', 'ols fit', '95% band']
    """
    with needing("plot"):
        from fastfit import _drawing

    return _drawing.draw(result, (x, y, groups, offsets, axis), image, ax)
