"""Put a result's outlines, points and image on Matplotlib's axes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize, to_rgb
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from fastfit._core.data.conversion import float_values
from fastfit._core.results.many import Shapes
from fastfit._core.results.single import Result
from fastfit._outlines import Cloud, cloud_of, outlines_of
from fastfit._types import Floats
from fastfit.polynomial import PolynomialFit

# Matplotlib's usual ten, less the grey that marks outliers.
COLOURS = [f"tab:{name}" for name in "blue orange green red purple brown pink olive cyan".split()]  # noqa: SIM905
# A shape is darker than its points, or it would vanish among them.
SHADES = [tuple(0.6 * np.array(to_rgb(colour))) for colour in COLOURS]
OUTLIER_COLOUR, FIT_COLOUR, ON_IMAGE_COLOUR = "0.6", "tab:red", "lime"
# From here up, points go into a vector file as one bitmap, which keeps it small; and looking
# for room for the legend would take seconds.
MANY_POINTS = 20_000

Legend = list[tuple[Any, str]]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)


def _show_image(ax: Axes, image: Any) -> None:
    pixels = float_values(image, "image")
    if not (pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] in (1, 3, 4))):
        raise ValueError(f"image must have shape (h, w) or (h, w, 3 or 4), not {pixels.shape}")
    if pixels.ndim == 3 and pixels.shape[2] > 1:  # Matplotlib scales grey images only
        pixels = Normalize()(np.ma.masked_invalid(pixels[..., :3])).filled(0)
    ax.imshow(pixels, cmap="gray")


def _mark(ax: Axes, points: Floats, total: int, colour: str, marker: str) -> Line2D:
    """Draw some of `total` points, and return their symbol for the legend."""
    size = float(np.clip(60 / (total + 1) ** 0.4, 0.7, 6))
    style: dict[str, Any] = {"linestyle": "none", "color": colour, "marker": marker}
    edge = size / 6 if marker == "x" else 0
    if len(points):
        rasterized = total >= MANY_POINTS
        ax.plot(*points.T, markersize=size, markeredgewidth=edge, rasterized=rasterized, **style)
    return Line2D([], [], markersize=5, **style)


def _draw_points(ax: Axes, cloud: Cloud, result: Any) -> Legend:
    total = len(cloud.points)
    outliers = cloud.points[~cloud.inliers]
    cross = _mark(ax, outliers, total, OUTLIER_COLOUR, "x")
    shades = np.where(cloud.rows < 0, len(COLOURS), cloud.rows % len(COLOURS))
    dots = [
        _mark(ax, cloud.points[cloud.inliers & (shades == shade)], total, colour, "o")
        for shade, colour in enumerate([*COLOURS, OUTLIER_COLOUR])
    ]
    legend = [(cross, _counted(len(outliers), "outlier"))] if len(outliers) else []
    if total and not isinstance(result, Shapes):
        noun = "point" if getattr(result, "inliers", None) is None else "inlier"
        legend.insert(0, (dots[0], _counted(total - len(outliers), noun)))
    return legend


def _draw_shapes(ax: Axes, outlines: Floats, result: Any) -> Legend:
    several, on_image = isinstance(result, Shapes), bool(ax.images)
    colours = [ON_IMAGE_COLOUR] if on_image else SHADES if several else [FIT_COLOUR]
    shapes = LineCollection(list(outlines), colors=colours, linewidths=1.3, zorder=3)
    if on_image:  # so that it shows on any colour
        shapes.set_path_effects([withStroke(linewidth=2.3, foreground="black")])
    ax.add_collection(shapes)
    if not several:
        name = f"{result.method} fit" if hasattr(result, "method") else f"degree {result.degree}"
        return [(Line2D([], [], color=colours[0]), name)]
    if on_image or len(outlines) > len(COLOURS):
        return []
    names = range(len(outlines)) if result.keys is None else result.keys
    return [(Line2D([], [], color=COLOURS[row]), str(name)) for row, name in enumerate(names)]


def _add_legend(ax: Axes, legend: Legend, total: int) -> None:
    symbols, names = zip(*legend, strict=True)
    box = ax.legend(symbols, names, loc="best" if total < MANY_POINTS else "upper right")
    for text in box.get_texts():
        text.set_parse_math(False)  # a key such as "$5 or $6" is not a formula


def draw(result: Any, x: Any, y: Any, groups: Any, offsets: Any, image: Any, ax: Any) -> Axes:
    """Do the work of `fastfit.plot`."""
    if not isinstance(result, (Result, Shapes, PolynomialFit)):
        raise TypeError(f"plot takes a fit's result first, not {type(result).__name__}")
    cloud = cloud_of(result, x, y, groups, offsets)
    if ax is None:
        from matplotlib import pyplot  # it picks a window system, which given axes do not need

        ax = pyplot.figure(layout="constrained").add_subplot()
    axes: Axes = ax
    if image is not None:
        _show_image(axes, image)
        axes.set_autoscale_on(False)
    view = axes.dataLim.get_points() if np.isfinite(axes.dataLim.get_points()).all() else None
    outlines = outlines_of(result, cloud, view)
    legend = _draw_points(axes, cloud, result)
    legend += _draw_shapes(axes, outlines, result)
    is_round = not isinstance(result, PolynomialFit) and result._descriptor.is_closed
    if _can_be_square(axes) and (is_round or getattr(result, "endpoints", None) is not None):
        axes.set_aspect("equal", adjustable="datalim" if _stands_alone(axes) else "box")
    axes.autoscale_view()
    if legend:
        _add_legend(axes, legend, len(cloud.points))
    return axes


def _can_be_square(ax: Axes) -> bool:
    """An image has set the aspect already, and twinned axes share a box, which cannot change."""
    sharers = {*ax.get_shared_x_axes().get_siblings(ax), *ax.get_shared_y_axes().get_siblings(ax)}
    box = ax.get_position(original=True).bounds
    twins = (other for other in sharers - {ax} if other.get_position(original=True).bounds == box)
    return not (ax.images or any(twins))


def _stands_alone(ax: Axes) -> bool:
    return not (ax in ax.get_shared_x_axes() or ax in ax.get_shared_y_axes())
