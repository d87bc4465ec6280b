"""Interpret a batch's `axis`, `groups` and `offsets`, for its fit and for its residuals."""

from operator import index
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastfit._core.data.compound_keys import (
    as_records,
    combine_labels,
    label_columns,
    number_labels,
)
from fastfit._core.data.conversion import real_values
from fastfit._core.data.grouping import Groups, gather
from fastfit._core.data.times import times_of
from fastfit._core.data.units import check_units, library_of

Array = NDArray[Any]
Indices = NDArray[np.intp]


def choose_axis(x: Any, y: Any, axis: Any) -> int | None:
    """Return the number of the axis that holds the points, or None if it is the last as usual."""
    if axis is None and (y is None or isinstance(y, (list, tuple))):
        return None
    is_array = type(y) is np.ndarray
    if axis is None and is_array and (y.ndim < 3 or y.shape[0] != y.shape[-1]):
        return None
    is_frame = library_of(type(y)) in ("pandas", "polars")
    names = () if is_array or is_frame else getattr(x if y is None else y, "dims", ())
    if isinstance(axis, str):
        if axis not in names:
            raise ValueError(f"axis={axis!r} needs an array with that among its dims, {names}")
        return int(names.index(axis))
    if axis is not None:  # in an array of points, the coordinates have the last axis
        return index(axis) + (y is None and axis < -1)
    shape = np.shape(y)
    if len(shape) < 2 or np.ndim(x) != 1:
        return None
    if names and (own := getattr(x, "dims", (None,))[0]) in names:
        return int(names.index(own))
    if is_frame and len(x) == shape[0] != shape[1]:
        return 0
    if (is_frame or len(shape) > 2) and len(x) == shape[0] == shape[-1] > 1:
        raise ValueError(
            f"x fits both the first and the last axis of y, of shape {shape}; "
            "say which holds the points, with axis=0 or axis=-1"
        )
    return None


def _checked(axis: int, axes: int) -> int:
    if not -axes <= axis < axes:
        raise ValueError(f"axis={axis} is out of range, for the points lie in {axes} axes")
    return axis % axes


def moved(array: Array, axis: int, axes: int) -> Array:
    """Put the points' axis last, in an array that broadcasts to `axes` axes. 1-D needs no move."""
    if array.ndim < 2:
        return array
    return np.moveaxis(array[(None,) * (axes - array.ndim)], _checked(axis, axes), -1)


def _as_array(values: Any, name: str) -> Array:
    if name == "x" and (times := times_of(values)) is not None:
        return times
    array, mask = real_values(values, name)
    return array if mask is None else np.ma.array(array, mask=mask)


def along(x: Any, y: Any, extras: dict[str, Any], axis: int) -> tuple[Any, Any, dict[str, Any]]:
    """Return views with the points along the last axis, or the last but one for pairs."""
    check_units(x, y, extras)
    x, y = _as_array(x, "x"), None if y is None else _as_array(y, "y")
    axes = x.ndim - 1 if y is None else max(x.ndim, y.ndim)
    extras = {name: moved(_as_array(each, name), axis, axes) for name, each in extras.items()}
    if y is not None:
        _checked(axis, axes)
        return moved(x, axis, axes), moved(y, axis, axes), extras
    return np.moveaxis(x, _checked(axis, axes), -2), None, extras


def check_grouping(groups: Any, offsets: Any, axis: Any) -> None:
    """Refuse more than one way of saying where the groups are."""
    if axis is not None and not (groups is None and offsets is None):
        raise ValueError("axis is for stacked arrays, and cannot go with groups or offsets")
    if groups is not None and offsets is not None:
        raise ValueError("give either groups or offsets, not both")


def number_groups(count: int, groups: Any, offsets: Any) -> tuple[Array | None, Indices, Any]:
    """Return the keys, each flat point's group, and flags for those that have none (or None)."""
    if groups is None:
        bounds = gather(flat := np.broadcast_to(0.0, count), flat, {}, None, offsets).offsets
        sizes = np.diff(np.asarray(bounds))
        return None, np.repeat(np.arange(len(sizes)), sizes), None
    if (columns := label_columns(groups)) is None:
        return number_labels(groups, count, True)
    labels, own = combine_labels(columns, count, True)
    keys, numbers, absent = number_labels(labels, count, True)
    return as_records(keys, own), numbers, absent


def arrange(
    x: Any, y: Any, extras: dict[str, Any], groups: Any, offsets: Any, axis: Any, nan_policy: str
) -> Groups:
    """View the points as groups. `axis` is as `choose_axis` gives it."""
    if axis is not None or groups is not None:
        check_grouping(groups, offsets, axis)
    if axis is not None:
        x, y, extras = along(x, y, extras, axis)
    if groups is None or (columns := label_columns(groups)) is None:
        return gather(x, y, extras, groups, offsets, nan_policy)
    labels, own = combine_labels(columns, len(x), nan_policy == "omit")
    found = gather(x, y, extras, labels, offsets, nan_policy)
    return found._replace(keys=as_records(np.asarray(found.keys), own))
