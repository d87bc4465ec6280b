"""Lay a result's fields out as flat columns, for `to_dict`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Extras that are points, and the stem of each one's columns.
POINT_NAMES = {"endpoints": ("start", "end")}


def flat_columns(result: Any, extras: dict[str, Any]) -> dict[str, NDArray[Any]]:
    """Return a column for each number of one result or of many."""
    columns = {}
    for field in result._descriptor.fields:
        if field.axes == 0:
            columns[field.name] = getattr(result, field.name)
        elif field.axes == 1:
            values = getattr(result, field.name)
            stem, mark, _ = field.name.partition("_stderr")
            for index, part in enumerate(field.components):
                columns[f"{stem}_{part}{mark}"] = values[..., index]
    for name, values in extras.items():
        if np.ndim(values) == np.ndim(result.n) and np.asarray(values).dtype != object:
            columns[name] = values
        for index, stem in enumerate(POINT_NAMES.get(name, ())):
            for axis, letter in enumerate("xyz"[: values.shape[-1]]):
                columns[f"{stem}_{letter}"] = values[..., index, axis]
    columns["form_error"] = getattr(result, "form_error", None)
    columns |= {name: getattr(result, name) for name in ("n", "dof", "threshold", "significant")}
    return {name: np.ravel(values) for name, values in columns.items() if values is not None}
