"""Group by several columns of labels: join them into one integer label, and split it again."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastfit._core.data.keys import encode

Array = NDArray[Any]
Indices = NDArray[np.intp]


def label_columns(groups: Any) -> dict[str, Any] | None:
    """Return the columns by name, if there are several."""
    if isinstance(groups, dict):
        return {str(name): column for name, column in groups.items()}
    if isinstance(groups, (list, tuple)):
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


def number_labels(labels: Any, count: int, omit: bool) -> tuple[Array, Indices, Any]:
    """Return the sorted keys, each point's place among them, and the points to leave out."""
    keys, codes, counts, absent = encode(labels, count, omit)
    places = np.cumsum(counts > 0) - 1
    return keys, np.repeat(places, counts) if codes is None else places[codes], absent


def combine_labels(
    columns: dict[str, Any], count: int, omit: bool
) -> tuple[Array, dict[str, Array]]:
    """Return one integer label for each point, and each column's own keys."""
    parts = [number_labels(column, count, omit) for column in columns.values()]
    keys, numbers, gaps = zip(*parts, strict=True)
    labels = np.asarray(np.ravel_multi_index(numbers, [max(len(each), 1) for each in keys]))
    if masks := [gap for gap in gaps if gap is not None]:
        labels = np.ma.array(labels, mask=np.logical_or.reduce(masks))
    return labels, dict(zip(columns, keys, strict=True))


def as_records(labels: Array, keys: dict[str, Array]) -> Array:
    """Turn combined labels back into records, with a field for each column."""
    places = np.unravel_index(labels, [max(len(each), 1) for each in keys.values()])
    kinds = [(name, object if each.dtype.hasobject else each.dtype) for name, each in keys.items()]
    records = np.empty(len(labels), kinds)
    for (name, each), place in zip(keys.items(), places, strict=True):
        records[name] = each[place]
    return records
