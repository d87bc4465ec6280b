"""Turn labels of any dtype into sorted keys and small integer codes, without sorting them all."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastfit._core.data.labels import count_codes, number_by_bytes

Array = NDArray[Any]
Indices = NDArray[np.int64]

# Labels that repeat this many times running, on average, are worth handling a run at a time.
LONG_RUN = 3


def _encode_objects(labels: Array) -> tuple[Array, Indices]:
    items = labels.tolist()
    places = {key: place for place, key in enumerate(sorted(set(items)))}
    codes = np.fromiter(map(places.__getitem__, items), np.int64, len(items))
    return np.fromiter(places, object, len(places)), codes


def _encode_each(labels: Array) -> tuple[Array, Indices]:
    """Return sorted candidates for the keys, and each label's place among them."""
    if labels.dtype.hasobject:
        return _encode_objects(labels)
    if len(labels) and np.can_cast(labels.dtype, np.int64):
        lowest, highest = int(labels.min()), int(labels.max())
        if 0 <= lowest <= highest < len(labels):
            return np.arange(highest + 1).astype(labels.dtype), labels.astype(np.int64, copy=False)
        if highest - lowest < len(labels):
            keys = (np.arange(highest - lowest + 1) + lowest).astype(labels.dtype)
            return keys, np.subtract(labels, lowest, dtype=np.int64)
    firsts, numbers = number_by_bytes(np.ascontiguousarray(labels))
    keys, places = np.unique(labels[firsts], return_inverse=True)  # 0.0 and -0.0 join here
    return keys, places.astype(np.int64)[numbers]


def _encode(labels: Array) -> tuple[Array, Indices | None, Indices]:
    changes = np.ones(len(labels) + 1, bool)
    changes[1:-1] = labels[1:] != labels[:-1]
    if LONG_RUN * np.count_nonzero(changes) > len(labels):
        keys, codes = _encode_each(labels)
    else:
        bounds = np.flatnonzero(changes)
        keys, codes = _encode_each(labels[bounds[:-1]])
        if np.all(codes[:-1] < codes[1:]):
            return keys[codes], None, np.diff(bounds)
        codes = np.repeat(codes, np.diff(bounds))
    codes = np.require(codes, np.int64, ["C", "A"])
    counts = count_codes(codes, len(keys))
    return keys[counts > 0], codes, counts


def encode(labels: Array) -> tuple[Array, Indices | None, Indices]:
    """Return the sorted keys, each label's code, and how many labels have each code.

    Codes rise with the keys, but may skip numbers. They are None if the labels are in order.
    """
    try:
        return _encode(labels)
    except TypeError as error:
        raise TypeError(
            f"groups must be labels that can be sorted together, with none missing: {error}"
        ) from None
