"""Put a result's outlines, points and image on Matplotlib's axes."""

from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize, to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D

from fastfit._core.data.conversion import float_values
from fastfit._core.results.many import Shapes
from fastfit._core.results.single import Result
from fastfit._curves import Curves
from fastfit._outlines import Cloud, band_of, cloud_of, dimension_of, is_several, outlines_of
from fastfit._overlay import draw_over
from fastfit._types import Floats
from fastfit.widths import Width, Widths

# Matplotlib's usual ten, less the grey that marks outliers.
COLOURS = [f"tab:{name}" for name in "blue orange green red purple brown pink olive cyan".split()]  # noqa: SIM905
# A shape is darker than its points, or it would vanish among them.
SHADES = [tuple(0.6 * np.array(to_rgb(colour))) for colour in COLOURS]
OUTLIER_COLOUR, FIT_COLOUR = "0.6", "tab:red"
# From here up, points go into a vector file as one bitmap, which keeps it small; and looking
# for room for the legend would take seconds.
MANY_POINTS = 20_000
THICK = 1.3  # an outline's width, in points
SECONDS_A_DAY = 86_400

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
    if total and not is_several(result):
        noun = "point" if getattr(result, "inliers", None) is None else "inlier"
        legend.insert(0, (dots[0], _counted(total - len(outliers), noun)))
    return legend


def _draw_shapes(ax: Axes, outlines: Floats, result: Any) -> Legend:
    if ax.images:
        return draw_over(ax, outlines, result)
    several = is_several(result)
    colours = SHADES if several else [FIT_COLOUR]
    if outlines.shape[-1] == 2:
        ax.add_collection(
            LineCollection(list(outlines), colors=colours, linewidths=THICK, zorder=3)
        )
    else:  # axes in space find their limits from lines, but not from collections with gaps
        for first, colour in enumerate(colours[: len(outlines)]):
            wires = np.insert(outlines[first :: len(colours)], 0, np.nan, axis=1).reshape(-1, 3)
            ax.plot(*wires.T, color=colour, linewidth=THICK, zorder=3)
    if not several:
        name = f"{result.method} fit" if hasattr(result, "method") else f"degree {result.degree}"
        return [(Line2D([], [], color=colours[0]), name)]
    if len(outlines) > len(COLOURS):
        return []
    names = range(len(outlines)) if result.keys is None else result.keys
    return [(Line2D([], [], color=COLOURS[row]), str(name)) for row, name in enumerate(names)]


def _add_legend(ax: Axes, legend: Legend, total: int) -> None:
    symbols, names = zip(*legend, strict=True)
    box = ax.legend(symbols, names, loc="best" if total < MANY_POINTS else "upper right")
    for text in box.get_texts():
        text.set_parse_math(False)  # a key such as "$5 or $6" is not a formula


def _name_axes(ax: Axes, x: Any, y: Any, kind: str) -> None:
    """Label the axes with the columns' names, unless they have labels."""
    if y is None:
        names = [*getattr(x, "column_names", getattr(x, "columns", ()))]
    else:
        names = [getattr(values, "name", None) for values in (x, y)]
    if kind == "m" and names:
        names[0] = f"{names[0]} (s)" if isinstance(names[0], str) else "seconds"
    for axis, name in zip((ax.xaxis, ax.yaxis, getattr(ax, "zaxis", None)), names, strict=False):
        if isinstance(name, str) and axis and not axis.get_label_text():
            axis.set_label_text(name, parse_math=False)


def _show_dates(ax: Axes) -> Affine2D:
    """Make x an axis of dates; return what takes seconds since 1970 to it."""
    if not ax.xaxis.have_units():
        ax.xaxis_date()
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(ax.xaxis.get_major_locator()))
    epoch = dates.date2num(np.datetime64("1970-01-01"))
    return Affine2D().scale(1 / SECONDS_A_DAY, 1).translate(epoch, 0)


def add_axes(figure: Figure, result: Any) -> Axes:
    """Add the kind of axes that a result needs."""
    in_space = isinstance(result, (Result, Shapes)) and dimension_of(result) == 3
    return figure.add_subplot(projection="3d" if in_space else None)


def _draw_in_space(ax: Axes, result: Any, cloud: Cloud, table: Any, image: Any) -> Axes:
    if ax.name != "3d":
        raise ValueError('a shape in space needs axes made with projection="3d"')
    if image is not None:
        raise ValueError("a shape in space cannot be drawn over an image")
    legend = _draw_points(ax, cloud, result)
    legend += _draw_shapes(ax, outlines_of(result, cloud, None), result)
    _name_axes(ax, table, None, "")
    ax.set_aspect("equal", adjustable="datalim")
    if legend:
        _add_legend(ax, legend, MANY_POINTS)
    return ax


def draw(result: Any, points: tuple[Any, ...], image: Any, ax: Any) -> Axes:
    """Do the work of `fastfit.plot`. `points` is (x, y, groups, offsets, axis)."""
    if isinstance(result, (Width, Widths)):
        ax = draw(result.edges[0], points, image, ax)
        return draw(result.edges[1], (None,) * len(points), None, ax)
    if not isinstance(result, (Result, Shapes, Curves)):
        raise TypeError(f"plot takes a fit's result first, not {type(result).__name__}")
    cloud = cloud_of(result, *points)
    if ax is None:
        from matplotlib import pyplot  # it picks a window system, which given axes do not need

        ax = add_axes(pyplot.figure(layout="constrained"), result)
    axes: Axes = ax
    if dimension_of(result) == 3:
        return _draw_in_space(axes, result, cloud, points[0], image)
    if image is not None:
        _show_image(axes, image)
        axes.set_autoscale_on(False)
    view = axes.dataLim.get_points() if np.isfinite(axes.dataLim.get_points()).all() else None
    kind = getattr(result, "_x_kind", "")
    to_axes = _show_dates(axes) if kind == "M" else Affine2D()
    outlines = outlines_of(
        result, cloud, None if view is None else to_axes.inverted().transform(view)
    )
    legend = _draw_points(axes, cloud._replace(points=to_axes.transform(cloud.points)), result)
    legend += _draw_shapes(
        axes, to_axes.transform(outlines.reshape(-1, 2)).reshape(outlines.shape), result
    )
    if image is None and (band := band_of(result, outlines)):
        across = to_axes.transform(np.column_stack([band[0], band[0]]))[:, 0]
        shade = axes.fill_between(across, *band[1].T, color=FIT_COLOUR, alpha=0.2, linewidth=0)
        legend.append((shade, "95% band"))
    _name_axes(axes, points[0], points[1], kind)
    is_round = not isinstance(result, Curves) and result._descriptor.is_closed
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
