"""Match the rows of a set of results to keys, and to points."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastfit._core.data.arranging import along, check_grouping, number_groups

Array = NDArray[Any]


def _equals(keys: Array, key: Any) -> Any:
    if keys.dtype.names:
        parts = key.item() if isinstance(key, np.void) else key
        if not (isinstance(parts, tuple) and len(parts) == len(keys.dtype.names)):
            raise KeyError(f"a key is a tuple of {keys.dtype.names}, not {key!r}")
        pairs = zip(keys.dtype.names, parts, strict=True)
        return np.logical_and.reduce([_equals(keys[name], part) for name, part in pairs])
    if keys.dtype.hasobject:
        return np.array([each == key for each in keys.ravel().tolist()], bool)
    if isinstance(key, (tuple, list)) or np.ndim(key):  # which NumPy would compare item by item
        return np.zeros(keys.shape, bool)
    return keys == (np.datetime64(getattr(key, "asm8", key)) if keys.dtype.kind == "M" else key)


def find_key(keys: Array | None, key: Any) -> int:
    """Return the row that has this key."""
    if keys is None:
        raise KeyError("only results of a fit with groups= have keys")
    if not len(rows := np.flatnonzero(_equals(keys, key))):
        raise KeyError(f"there is no group {key!r}")
    return int(rows[0])


def key_columns(keys: Array | None, taken: Any) -> dict[str, Array]:
    """Return the keys as a table's columns, under names that are not yet taken."""
    if keys is None or not keys.dtype.names:
        return {} if keys is None else {"key": keys.ravel()}
    return {
        f"key_{name}" if name in taken else name: keys[name].ravel() for name in keys.dtype.names
    }


def rows_of_keys(own: Array, keys: Array) -> NDArray[np.intp]:
    """Return the place of each of `keys` among `own`, or -1."""
    if own.dtype.kind == keys.dtype.kind in "mM":  # their units may differ
        own, keys = (each.astype(np.result_type(own, keys)) for each in (own, keys))
    places = {key: row for row, key in enumerate(own.ravel().tolist())}
    return np.array([places.get(key, -1) for key in keys.tolist()], np.intp)


def grouped_points(
    result: Any, x: Any, y: Any, groups: Any, offsets: Any, axis: Any
) -> tuple[Any, Any, NDArray[np.intp]]:
    """Return flat points as arrays, and the row of each one's group: -1 if the result lacks it."""
    check_grouping(groups, offsets, axis)
    x, y, _ = along(x, y, {}, 0)
    count = len(x) if y is not None else x.shape[-2]
    if y is not None and y.ndim == 1 and len(y) != count:
        raise ValueError(f"x and y must have the same length, not {count} and {len(y)}")
    keys, numbers, absent = number_groups(count, groups, offsets)
    if keys is None and result.shape != (len(offsets) - 1,):
        raise ValueError(f"offsets give {len(offsets) - 1} groups, but the fit has {result.shape}")
    if keys is not None and result.keys is None:
        raise ValueError("groups needs results of a fit with groups=")
    rows = numbers if keys is None else rows_of_keys(result.keys, keys)[numbers]
    return x, y, rows if absent is None else np.where(absent, -1, rows)
