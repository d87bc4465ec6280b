"""Bring each way of giving many groups of points to one form."""

from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastfit._core.data.conversion import may_have_unit, real_values
from fastfit._core.data.joining import checked_offsets, join_alike, plain_columns
from fastfit._core.data.keys import encode
from fastfit._core.data.labels import sort_by_code
from fastfit._core.data.units import check_parts, check_units

Array = NDArray[Any]
Indices = NDArray[np.int64]
Masked = tuple[Array, NDArray[np.bool_] | None]


class Stack(NamedTuple):
    """Columns (x, y, then any others) and masks, all of one shape, with points on the last axis."""

    columns: list[Array]
    masks: list[Array]


class Groups(NamedTuple):
    """A stack whose leading axes are the groups, or a flat one that `offsets` cut up."""

    columns: list[Array]
    masks: list[Array]
    shape: tuple[int, ...]
    offsets: Indices | None = None
    keys: Array | None = None
    moved_by: tuple[Indices, Indices] | None = None  # codes and counts, if the points were sorted
    source: Stack | None = None  # the input in its own order, for the indices in error messages

    def order(self) -> Indices | None:
        """Return where each point stood in the input, if the points were moved."""
        if self.moved_by is None:
            return None
        return sort_by_code([np.arange(len(self.columns[0]))], *self.moved_by)[0]


def _is_contour(shape: tuple[int, ...]) -> bool:
    return shape[1:] in ((1, 2), (1, 3))


def _as_rows(points: Array) -> Array:
    """Return a contour, or no points at all, with a row for each point."""
    return points.reshape(-1, points.shape[-1] if points.ndim > 1 else 2)


def _coordinates(x: Any, y: Any, *, flat: bool) -> dict[str, Masked]:
    if y is not None:
        return {"x": real_values(x, "x"), "y": real_values(y, "y")}
    pairs, mask = real_values(x, "x")
    if flat and (_is_contour(pairs.shape) or pairs.shape == (0,)):
        pairs, mask = _as_rows(pairs), None if mask is None else _as_rows(mask)
    if pairs.ndim < 2 or pairs.shape[-1] not in (2, 3):
        raise ValueError(
            f"without y, the points must have shape (..., n, 2 or 3), not {pairs.shape}"
        )
    return {
        name: (pairs[..., axis], None if mask is None else mask[..., axis])
        for axis, name in enumerate("xyz"[: pairs.shape[-1]])
    }


def _stack(x: Any, y: Any, extras: dict[str, Any], *, flat: bool) -> Stack:
    if not extras and (plain := plain_columns(x, y, flat)):
        return Stack(plain, [])
    named = _coordinates(x, y, flat=flat)
    across, up = named["x"][0].shape, named["y"][0].shape
    if not (across and up and across[-1] == up[-1]):
        raise ValueError(
            f"x and y must have the same length on their last axis, not shapes {across} and {up}"
        )
    named |= {name: real_values(values, name) for name, values in extras.items()}
    columns = [array for array, _ in named.values()]
    masks = [mask for _, mask in named.values() if mask is not None]
    if all(array.shape == across for array in columns) and not (flat and len(across) > 1):
        return Stack(columns, masks)
    spread: list[Array] = []
    with suppress(ValueError):  # nditer, since np.broadcast_arrays takes as long as 100 fits
        spread += np.nditer([*columns, *masks], ["multi_index", "zerosize_ok"], order="C").itviews
    broadcasts = bool(spread) and spread[0].shape[-1] == across[-1]
    if broadcasts and not (flat and spread[0].ndim > 1):
        return Stack(spread[: len(columns)], spread[len(columns) :])
    shapes = {name: array.shape for name, (array, _) in named.items()}
    if broadcasts:
        raise ValueError(f"with groups or offsets the arrays must be one-dimensional, not {shapes}")
    raise ValueError(f"the shapes do not broadcast with points on the last axis: {shapes}")


def _by_offsets(stack: Stack, offsets: Any) -> Groups:
    bounds = checked_offsets(offsets, len(stack.columns[0]))
    return Groups(*stack, (len(bounds) - 1,), bounds, source=stack)


def _offsets_of(counts: Any) -> Indices:
    offsets = np.zeros(len(counts) + 1, np.int64)
    offsets[1:] = counts
    return offsets.cumsum(out=offsets)


def _by_labels(stack: Stack, groups: Any, omit: bool) -> Groups:
    keys, codes, counts, absent = encode(groups, len(stack.columns[0]), omit)
    if absent is not None:  # merged into a mask, since Points has room for only one a column
        first, *others = stack.masks or [absent]
        stack = Stack(stack.columns, [first | absent, *others])
    offsets = _offsets_of(counts[counts > 0])
    if codes is None:
        return Groups(*stack, keys.shape, offsets, keys, None, stack)
    arrays, count = sort_by_code([*stack.columns, *stack.masks], codes, counts), len(stack.columns)
    return Groups(arrays[:count], arrays[count:], keys.shape, offsets, keys, (codes, counts), stack)


def _is_list_of_groups(values: Any, axes: int) -> bool:
    """Whether this is a sequence of separate groups, each with so many axes or a contour."""
    if not isinstance(values, (list, tuple)):
        return False
    shape = np.shape(values[0]) if values else (0,)
    return len(shape) == axes or _is_contour(shape) or shape == (0,)


def _joined(parts: Any, name: str, *, pairs: bool = False) -> tuple[Array, Indices]:
    """Return a list of groups as one array, and their offsets."""
    alike = join_alike(parts)
    if alike is not None and alike[0].shape[1:] in (
        [(2,), (1, 2), (3,), (1, 3)] if pairs else [()]
    ):
        return alike
    check_parts(parts, name)
    arrays = []
    any_masked = False
    for index, part in enumerate(parts):
        array, mask = real_values(part, name)
        if mask is not None:
            array, any_masked = np.ma.array(array, mask=mask), True
        if pairs and _is_contour(array.shape):
            array = _as_rows(array)
        is_right = array.shape[1:] in ((2,), (3,)) or not array.size if pairs else array.ndim == 1
        if not is_right:
            wanted = "(n, 2 or 3) or (n, 1, 2 or 3)" if pairs else "(n,)"
            raise ValueError(f"{name}[{index}] must have shape {wanted}, not {array.shape}")
        arrays.append(array)
    if pairs:
        widths = {array.shape[1] for array in arrays if array.size} or {2}
        if len(widths) > 1:
            raise ValueError(f"{name} mixes points in the plane with points in space")
        arrays = [array.reshape(-1, *widths) for array in arrays]
    if not arrays:
        return np.empty([0, 2] if pairs else [0]), _offsets_of([])
    join = np.ma.concatenate if any_masked else np.concatenate
    return join(arrays), _offsets_of(list(map(len, arrays)))


def _by_list(x: Any, y: Any, extras: dict[str, Any]) -> Groups:
    x, offsets = _joined(x, "x", pairs=y is None)
    columns = {"y": y, **extras}
    for name, values in columns.items():
        if _is_list_of_groups(values, 1):
            columns[name], others = _joined(values, name)
            if not np.array_equal(others, offsets):
                raise ValueError(f"the groups in {name} must have the same lengths as those in x")
    stack = _stack(x, columns.pop("y"), columns, flat=True)
    return Groups(*stack, (len(offsets) - 1,), offsets)


def _is_ragged(x: Any, y: Any) -> bool:
    if y is None:
        return _is_list_of_groups(x, 2)
    if not (_is_list_of_groups(x, 1) and _is_list_of_groups(y, 1)):
        return False
    return not x or any(np.size(a) != np.size(b) for a, b in pairwise(x))


def pooled(x: Any, y: Any) -> tuple[Any, Any]:
    """Join a list of contours into one array of points. Other input is returned as it is."""
    if y is None and _is_list_of_groups(x, 2):
        return _joined(x, "x", pairs=True)[0], None
    if y is not None and _is_list_of_groups(x, 1) and _is_list_of_groups(y, 1):
        (x, lengths), (y, others) = _joined(x, "x"), _joined(y, "y")
        if not np.array_equal(others, lengths):
            raise ValueError("the groups in y must have the same lengths as those in x")
    return x, y


def gather(
    x: Any, y: Any, extras: dict[str, Any], groups: Any, offsets: Any, nan_policy: str = "omit"
) -> Groups:
    """View the points as groups. `extras` are further columns, such as weights, by name."""
    if may_have_unit(x) or may_have_unit(y):
        check_units(x, y, extras)
    if groups is not None:
        return _by_labels(_stack(x, y, extras, flat=True), groups, nan_policy == "omit")
    if offsets is not None:
        return _by_offsets(_stack(x, y, extras, flat=True), offsets)
    if _is_ragged(x, y):
        return _by_list(x, y, extras)
    stack = _stack(x, y, extras, flat=False)
    return Groups(*stack, stack.columns[0].shape[:-1])
