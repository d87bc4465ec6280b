"""Draw shapes over their image: thin outlines that hide no edge, row numbers, and calipers."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from fastfit._core.results.many import Shapes
from fastfit._types import Floats

OUTLINE, CALIPER, OUTLIER, GAP, NUMBER = "lime", "deepskyblue", "red", "orange", "yellow"
# The widths of a line and of its dark border, in points. The border lets it show on any colour.
THIN, RIM = 0.7, 1.3
# More numbers than this would hide the image. Detectors list the best first.
MOST_NUMBERS = 100


def _add_lines(ax: Axes, lines: Any, colour: str, **style: Any) -> LineCollection:
    collection = LineCollection(list(lines), colors=colour, **style)
    ax.add_collection(collection)
    return collection


def _draw_numbers(ax: Axes, outlines: Floats) -> None:
    """Put each row's number on its outline, and not at a centre that rings would share."""
    for row, outline in enumerate(outlines[:MOST_NUMBERS]):
        x, y = outline.mean(axis=0) if len(outline) == 2 else outline[np.argmin(outline[:, 1])]
        if np.isfinite(x + y):
            ax.annotate(
                str(row), (x, y), xytext=(0, 1), textcoords="offset points", ha="center",
                color=NUMBER, fontsize=6, zorder=5, clip_on=True, in_layout=False,
                path_effects=[withStroke(linewidth=RIM, foreground="black")],
            )  # fmt: skip


def _draw_calipers(ax: Axes, result: Any) -> list[tuple[Any, str]]:
    ends, points, inliers = (
        np.concatenate(list(each)) if isinstance(result, Shapes) else each
        for each in (result.calipers, result.edge_points, result.inliers)
    )
    has_edge = np.isfinite(points[:, 0])
    _add_lines(ax, ends[has_edge], CALIPER, linewidths=THIN / 2, alpha=0.7, zorder=2)
    _add_lines(ax, ends[~has_edge], GAP, linewidths=THIN, zorder=2)
    ax.plot(*points[inliers].T, ".", color=CALIPER, markersize=2.5, markeredgewidth=0, zorder=4)
    strays = points[has_edge & ~inliers]
    (cross,) = ax.plot(
        *strays.T, "x", color=OUTLIER, markersize=3.5, markeredgewidth=THIN, zorder=4
    )
    flaws = [
        (cross, "off the fit", len(strays)),
        (Line2D([], [], color=GAP), "no edge", (~has_edge).sum()),
    ]
    return [(symbol, name) for symbol, name, count in flaws if count]


def draw_over(ax: Axes, outlines: Floats, result: Any) -> list[tuple[Any, str]]:
    """Draw a result on axes that show an image, and return the entries for a legend."""
    shapes = _add_lines(ax, outlines, OUTLINE, linewidths=THIN, zorder=3)
    shapes.set_path_effects([withStroke(linewidth=RIM, foreground="black", alpha=0.5)])
    if isinstance(result, Shapes):
        _draw_numbers(ax, outlines)
    return (
        _draw_calipers(ax, result)
        if len(outlines) and getattr(result, "calipers", None) is not None
        else []
    )
