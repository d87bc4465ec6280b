"""Fit Dask arrays and data-frame columns. Each chunk is summed where it lies."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastfit._core.data.conversion import float_values
from fastfit._core.drivers import stream
from fastfit._core.drivers.batch import Plan
from fastfit._core.shapes.circle.descriptor import CIRCLE
from fastfit._core.shapes.line.descriptor import LINE
from fastfit._core.solve.form_methods import refuse_form
from fastfit._extras import needing
from fastfit._types import CircleMethod, Floats, LineMethod, NanPolicy, Radius
from fastfit.circle import Circle
from fastfit.line import Line
from fastfit.moments import Moments
from fastfit.space import Plane

with needing("dask"):
    import dask
    import dask.array as da

__all__ = ["fit_circle", "fit_line", "fit_plane", "moments"]

# Sums added by one task. They are tiny, so a wide tree costs nothing and keeps the graph small.
_BRANCHES = 32
_OBJECTS = np.empty(0, object)
_ONLY_SUMS = "but Dask chunks give only sums; compute the points, and fit them in memory"
_UNPAIRED = (
    "Take them from one data frame, and persist or repartition that as a whole; "
    "or pair them by position, with to_dask_array(lengths=True)"
)

_Columns = dict[str, Any]  # x, and perhaps y, z and weights, by name


def _is_frame(values: Any) -> bool:
    frames = sys.modules.get("dask.dataframe")  # slow to import, and it needs pandas
    return frames is not None and isinstance(values, (frames.Series, frames.DataFrame))


def _computed_if_scalar(values: Any) -> Any:
    """A lazy number, such as a variance, is computed once, and not in every pass."""
    is_lazy = dask.is_dask_collection(values) and hasattr(type(values), "dtype")
    return values.compute() if is_lazy and getattr(values, "ndim", 0) == 0 else values


def _name_blocks(names: list[str], *blocks: Any) -> _Columns:
    return dict(zip(names, blocks, strict=True))


def _name_columns(frame: Any) -> _Columns:
    return {name: frame[name] for name in frame.columns}


def _pair_partitions(number: int, names: list[str], *parts: Any) -> _Columns:
    """Only an index that is shared and never repeats shows that the rows are in one order."""
    first, *others = (part.index for part in parts if np.ndim(part))
    if not (first.is_unique and all(map(first.equals, others))):
        raise ValueError(f"in chunk {number}: the columns' indexes differ or repeat. {_UNPAIRED}")
    return _name_blocks(names, *parts)


def _partitions_like(x: Any, values: Any) -> list[Any]:
    if not _is_frame(values):
        return [values] * int(x.npartitions)
    ends = [(each.divisions[0], each.divisions[-1]) for each in (x, values)]
    if x.known_divisions and ends[0] == ends[1]:
        values = values.repartition(divisions=x.divisions)
    if values.npartitions != x.npartitions:
        raise ValueError(f"the columns are partitioned differently. {_UNPAIRED}")
    return list(values.to_delayed())


def _frame_chunks(given: _Columns) -> list[Any]:
    """Pair the rows of data-frame columns, or refuse: Dask's own alignment can mix them up."""
    from dask.dataframe import Index
    from dask.dataframe.dask_expr._expr import are_co_aligned

    columns = {name: v.to_series() if isinstance(v, Index) else v for name, v in given.items()}
    x = columns.pop("x")
    if x.ndim == 2:
        if "y" in columns or len(x.columns) not in (2, 3):
            raise ValueError("a data frame must have two columns, or three, and come without y")
        x, *others = (x[name] for name in x.columns)
        columns |= dict(zip("yz", others, strict=False))
    if "y" not in columns:
        raise ValueError("a single column needs y; or pass a data frame of two columns")
    for name, values in columns.items():
        if not (values.ndim == 1 if _is_frame(values) else np.ndim(values) == 0):
            raise TypeError(f"x is from a Dask data frame, so {name} must be a column of one too")
    if are_co_aligned(x.expr, *(values.expr for values in columns.values() if _is_frame(values))):
        # Join them first: computed apart, a shuffle could order each one differently.
        frame = x.to_frame("x").assign(**columns)
        return [dask.delayed(_name_columns)(partition) for partition in frame.to_delayed()]
    rows = zip(x.to_delayed(), *(_partitions_like(x, v) for v in columns.values()), strict=True)
    pair = dask.delayed(_pair_partitions)
    return [pair(number, ["x", *columns], *parts) for number, parts in enumerate(rows)]


def _array_chunks(columns: _Columns) -> Any:
    """Cut the arrays at the same places along their first axis."""
    if any(map(_is_frame, columns.values())):
        raise TypeError("x is not from a Dask data frame, so y and weights must not be either")
    arrays = {name: da.asanyarray(values) for name, values in columns.items()}
    shapes = {name: array.shape for name, array in arrays.items()}
    lengths = {shape[0] for shape in shapes.values() if shape and shape[0] >= 0}  # NaN if unknown
    if len(lengths) > 1 or not shapes["x"] or max(map(len, shapes.values())) > 3:
        raise ValueError(f"the arrays must hold the points along their first axis, not {shapes}")
    operands = []
    for array in arrays.values():
        operands += [array, "ijk"[: array.ndim]]
    name_blocks = partial(_name_blocks, list(arrays))
    return da.blockwise(name_blocks, "i", *operands, meta=_OBJECTS, concatenate=True)


def _chunks(x: Any, y: Any, weights: Any) -> Any:
    """Return each chunk's `_Columns`, lazily: as the blocks of an array, or in a list."""
    given = {"x": x, "y": y, "weights": _computed_if_scalar(weights)}
    columns = {name: values for name, values in given.items() if values is not None or name == "x"}
    return _frame_chunks(columns) if _is_frame(x) else _array_chunks(columns)


def _visit(function: Callable[..., Any], chunk: _Columns, block_id: tuple[int]) -> Any:
    try:
        if "z" in chunk:
            points = np.column_stack([float_values(chunk[axis], axis) for axis in "xyz"])
            return function(points, None, chunk.get("weights"))
        return function(chunk["x"], chunk.get("y"), chunk.get("weights"))
    except ValueError as error:
        raise ValueError(f"in chunk {block_id[0]}: {error}") from None


def _add_up(function: Callable[..., Any], chunks: Any) -> Any:
    """Sum `function(x, y, weights)` over the chunks, by a tree whose order is fixed."""
    visit = partial(_visit, function)
    if isinstance(chunks, list):
        parts = [dask.delayed(visit)(chunk, (index,)) for index, chunk in enumerate(chunks)]
    else:  # Dask fuses this with the tasks that make the points, which then never travel
        parts = list(chunks.map_blocks(visit, meta=_OBJECTS).to_delayed())
    while len(parts) > 1:
        starts = range(0, len(parts), _BRANCHES)
        parts = [dask.delayed(sum)(parts[start : start + _BRANCHES]) for start in starts]
    return parts[0].compute()


def _measure(nan_policy: NanPolicy, x: Any, y: Any, weights: Any) -> Moments:
    return Moments().update(x, y, weights, nan_policy=nan_policy)


def _sum_arc(settings: tuple[Any, ...], x: Any, y: Any, weights: Any) -> Floats:
    return stream.sum_chunk(x, y, weights, *settings)


def moments(
    x: Any, y: Any = None, *, weights: Any = None, nan_policy: NanPolicy = "raise"
) -> Moments:
    """Compute the `Moments` of the points in one pass, for several fits or to add to others.

    Parameters
    ----------
    x, y : Dask arrays or data-frame columns
        The coordinates; or one array of shape (n, 2 or 3), or one data frame of such columns.
    weights : Dask array, data-frame column or float, optional
    nan_policy : {"raise", "omit"}

    Returns
    -------
    Moments

    Examples
    --------
    >>> import dask.array as da, fastfit.dask
    >>> x = da.arange(1000, chunks=100)
    >>> fastfit.dask.moments(x, 2 * x + 1)
    Moments(n=1000)
    """
    total: Moments = _add_up(partial(_measure, nan_policy), _chunks(x, y, weights))
    return total


def fit_line(
    x: Any,
    y: Any = None,
    *,
    method: LineMethod | None = None,
    weights: Any = None,
    through: ArrayLike | None = None,
    nan_policy: NanPolicy = "raise",
) -> Line:
    """Compute the line of `fastfit.fit_line`, in one pass.

    Parameters
    ----------
    x, y, weights
        As for `moments`.
    method, through, nan_policy
        As for `fastfit.fit_line`: by default "ols" for x and y, and "orthogonal" for one array
        or data frame of points.

    Returns
    -------
    Line

    Examples
    --------
    >>> import dask.array as da, fastfit.dask
    >>> x = da.arange(1000, chunks=100)
    >>> fastfit.dask.fit_line(x, 2 * x + 1).slope
    2.0
    """
    if method is None:
        method = "orthogonal" if y is None else "ols"
    # A wrong option is refused before the pass, not after it.
    refuse_form(method, _ONLY_SUMS)
    Plan(LINE, y is None, method, None, None, through, False, None, nan_policy, 0)
    return moments(x, y, weights=weights, nan_policy=nan_policy).line(method, through=through)


def fit_circle(
    x: Any,
    y: Any = None,
    *,
    method: CircleMethod = "geometric",
    weights: Any = None,
    radius: Radius = None,
    nan_policy: NanPolicy = "raise",
) -> Circle:
    """Compute the circle of `fastfit.fit_circle`, in a few passes.

    Each pass computes the chunks again, so ``persist`` them first if they are costly and fit in
    the cluster's memory. An algebraic fit takes a second pass, for its `rms` and errors.

    Parameters
    ----------
    x, y, weights
        As for `moments`.
    method, radius, nan_policy
        As for `fastfit.fit_circle`.

    Returns
    -------
    Circle

    Examples
    --------
    >>> import dask.array as da, fastfit.dask
    >>> angle = da.arange(1000, chunks=100)
    >>> round(fastfit.dask.fit_circle(5 * da.cos(angle), 5 * da.sin(angle)).radius, 9)
    5.0
    """
    refuse_form(method, _ONLY_SUMS)
    Plan(CIRCLE, y is None, method, None, None, radius, False, None, nan_policy, 0)
    chunks = _chunks(x, y, weights)
    measured = _add_up(partial(_measure, nan_policy), chunks)

    def run_pass(arc: Any, scale: Any) -> Floats:
        sums: Floats = _add_up(partial(_sum_arc, (nan_policy, arc, scale)), chunks)
        return sums

    return stream.fit_circle(CIRCLE, measured._sums, method, radius, run_pass)


def fit_plane(points: Any, *, weights: Any = None, nan_policy: NanPolicy = "raise") -> Plane:
    """Compute the plane of `fastfit.fit_plane`, in one pass.

    Parameters
    ----------
    points : Dask array of shape (n, 3), or data frame of three columns
    weights, nan_policy
        As for `moments`.

    Examples
    --------
    >>> import dask.array as da, fastfit.dask
    >>> x = da.arange(1000, chunks=100)
    >>> fastfit.dask.fit_plane(da.stack([x, x % 7, 0 * x], axis=1)).normal.round(9) + 0
    array([0., 0., 1.])
    """
    return moments(points, weights=weights, nan_policy=nan_policy).plane()
