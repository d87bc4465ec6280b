"""The results of `measure_width`."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastfit._readings import Reading
from fastfit._types import Floats
from fastfit.line import Line
from fastfit.shapes import Lines

LENGTHS = ("width", "width_stderr", "min_width", "max_width")
NUMBERS = (*LENGTHS, "contrast", "coverage")
# Blur pushes a bar's sides apart. This is the error, in pixels, that remains after correcting that.
SYSTEMATIC_ERROR = 0.004


class _Bar:
    """What one bar and many have in common."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def scaled(self: Any, factor: float) -> Any:
        """Return the result with every length multiplied, as from pixels to millimetres."""
        edges = tuple(edge.scaled(factor) for edge in self.edges)
        lengths = {name: getattr(self, name) * factor for name in (*LENGTHS, "widths")}
        return replace(self, edges=edges, **lengths)

    def to_dict(self) -> dict[str, Any]:
        """Return the numbers by name, as for `pandas.DataFrame`."""
        return {name: getattr(self, name) for name in (*NUMBERS, "status") if hasattr(self, name)}


@dataclass(frozen=True, eq=False, repr=False)
class Width(_Bar):
    """The distance between the two edges of a bar or a slot.

    Attributes
    ----------
    width, width_stderr : float
        The mean over the inliers, square to the bar, and its standard error.
    min_width, max_width : float
        The extremes over all the calipers, so a nick or a bump shows in them.
    contrast : float
        The bar's brightness less that beside it.
    coverage : float
        The share of the calipers that are inliers.
    widths, inliers : ndarray
        Each caliper's width, or NaN; and whether both its points lie on their edges.
    edges : (Line, Line)
        The edge on the right of the way from start to end, and the one on the left.
    """

    width: float
    width_stderr: float
    min_width: float
    max_width: float
    contrast: float
    coverage: float
    widths: Floats
    inliers: NDArray[np.bool_]
    edges: tuple[Line, Line]

    def __repr__(self) -> str:
        used = f"{np.count_nonzero(self.inliers)} of {len(self.inliers)}"
        return f"Width(width={self.width:.6g}, width_stderr={self.width_stderr:.3g}, n={used})"


@dataclass(frozen=True, eq=False, repr=False)
class Widths(_Bar):
    """Many widths. Each field of `Width` is an array here; ``np.asarray`` gives the widths."""

    width: Floats
    width_stderr: Floats
    min_width: Floats
    max_width: Floats
    contrast: Floats
    coverage: Floats
    widths: NDArray[np.object_]
    inliers: NDArray[np.object_]
    edges: tuple[Lines, Lines]

    @property
    def status(self) -> NDArray[np.int8]:
        """Each row's `Status`."""
        return np.maximum(self.edges[0].status, np.isnan(self.width), dtype=np.int8)

    def __len__(self) -> int:
        return len(self.width)

    def __getitem__(self, index: Any) -> Any:
        names = [field.name for field in fields(self) if field.name != "edges"]
        parts = {name: getattr(self, name)[index] for name in names}
        parts["edges"] = self.edges[0][index], self.edges[1][index]
        return (Widths if np.ndim(parts["width"]) else Width)(**parts)

    def __iter__(self) -> Iterator[Width]:
        return (self[row] for row in range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.width, dtype, copy=copy)

    def __repr__(self) -> str:
        return f"Widths({np.array2string(self.width, precision=4, threshold=10)})"


def between(right: Reading, left: Reading, shared: float) -> dict[str, Any]:
    """Return the fields of a `Width` but its edges. `shared` calipers have one's noise."""
    (_, right_inliers, first), (_, left_inliers, second) = right, left
    inliers = right_inliers & left_inliers
    run, rise = np.diff(first["endpoints"] + second["endpoints"], axis=0)[0]
    gaps = second["edge_points"] - first["edge_points"]
    widths = (gaps[:, 0] * rise - gaps[:, 1] * run) / np.hypot(run, rise)
    found = {"widths": widths, "inliers": inliers}
    kept = widths[inliers]
    if len(kept) < 2:
        return found | dict.fromkeys(NUMBERS, np.nan) | {"coverage": 0.0}
    mean = float(kept.sum()) / len(kept)
    variance = float((kept - mean) @ (kept - mean)) / (len(kept) - 1)
    return found | {
        "width": mean,
        "width_stderr": (variance * shared / len(kept) + SYSTEMATIC_ERROR**2) ** 0.5,
        "min_width": float(np.fmin.reduce(widths)),
        "max_width": float(np.fmax.reduce(widths)),
        "contrast": (second["contrast"] - first["contrast"]) / 2,
        "coverage": len(kept) / len(inliers),
    }
