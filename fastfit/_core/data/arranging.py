"""What comes before `gather`: the axis that holds the points, and groups from several columns."""

from operator import index
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastfit._core.data.conversion import real_values
from fastfit._core.data.grouping import Groups, gather
from fastfit._core.data.keys import encode
from fastfit._core.data.times import times_of
from fastfit._core.data.units import check_units, library_of

Array = NDArray[Any]
Indices = NDArray[np.intp]

SEVERAL = (list, tuple)


def choose_axis(x: Any, y: Any, axis: Any) -> int | None:
    """Return the number of the axis that holds the points, or None if it is the last as usual."""
    if axis is None and (y is None or isinstance(y, SEVERAL)):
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
    """Put the points' axis last, in an array that broadcasts to so many. A row runs along it."""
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


def _label_columns(groups: Any) -> dict[str, Any] | None:
    """Return the columns by name, if there are several."""
    if isinstance(groups, dict):
        return {str(name): column for name, column in groups.items()}
    if isinstance(groups, SEVERAL):
        if not groups or np.ndim(groups[0]) != 1:
            return None
        columns = groups
    elif len(getattr(groups, "shape", ())) != 2:
        return None
    elif hasattr(groups, "columns"):
        return {str(name): groups[name] for name in getattr(groups, "column_names", groups.columns)}
    else:
        columns = groups.T
    names = [str(getattr(column, "name", None) or f"key_{k}") for k, column in enumerate(columns)]
    if len(set(names)) < len(names):
        names = [f"key_{k}" for k in range(len(names))]
    return dict(zip(names, columns, strict=True))


def _number_labels(labels: Any, count: int, omit: bool) -> tuple[Array, Indices, Any]:
    keys, codes, counts, absent = encode(labels, count, omit)
    places = np.cumsum(counts > 0) - 1
    return keys, np.repeat(places, counts) if codes is None else places[codes], absent


def _combined(columns: dict[str, Any], count: int, omit: bool) -> tuple[Array, dict[str, Array]]:
    """Return one integer label for each point, and each column's own keys."""
    parts = [_number_labels(column, count, omit) for column in columns.values()]
    keys, numbers, gaps = zip(*parts, strict=True)
    labels = np.asarray(np.ravel_multi_index(numbers, [max(len(each), 1) for each in keys]))
    if masks := [gap for gap in gaps if gap is not None]:
        labels = np.ma.array(labels, mask=np.logical_or.reduce(masks))
    return labels, dict(zip(columns, keys, strict=True))


def _records(labels: Array, keys: dict[str, Array]) -> Array:
    """Turn combined labels back into records, with a field for each column."""
    places = np.unravel_index(labels, [max(len(each), 1) for each in keys.values()])
    kinds = [(name, object if each.dtype.hasobject else each.dtype) for name, each in keys.items()]
    records = np.empty(len(labels), kinds)
    for (name, each), place in zip(keys.items(), places, strict=True):
        records[name] = each[place]
    return records


def number_groups(count: int, groups: Any, offsets: Any) -> tuple[Array | None, Indices, Any]:
    """Return the keys, each flat point's group, and flags for those that have none (or None)."""
    if groups is None:
        bounds = gather(flat := np.broadcast_to(0.0, count), flat, {}, None, offsets).offsets
        sizes = np.diff(np.asarray(bounds))
        return None, np.repeat(np.arange(len(sizes)), sizes), None
    if (columns := _label_columns(groups)) is None:
        return _number_labels(groups, count, True)
    labels, own = _combined(columns, count, True)
    keys, numbers, absent = _number_labels(labels, count, True)
    return _records(keys, own), numbers, absent


def arrange(
    x: Any, y: Any, extras: dict[str, Any], groups: Any, offsets: Any, axis: Any, nan_policy: str
) -> Groups:
    """View the points as groups. `axis` is as `choose_axis` gives it."""
    if axis is not None:
        if groups is not None or offsets is not None:
            raise ValueError("axis is for stacked arrays, and cannot go with groups or offsets")
        x, y, extras = along(x, y, extras, axis)
    if groups is None or (columns := _label_columns(groups)) is None:
        return gather(x, y, extras, groups, offsets, nan_policy)
    labels, own = _combined(columns, len(x), nan_policy == "omit")
    found = gather(x, y, extras, labels, offsets, nan_policy)
    return found._replace(keys=_records(np.asarray(found.keys), own))
