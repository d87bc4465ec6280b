"""Turn labels of any dtype into sorted keys and small integer codes, without sorting them all."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastfit._core.data.conversion import is_missing_type, objects_of
from fastfit._core.data.labels import count_codes, number_by_bytes

Array = NDArray[Any]
Indices = NDArray[np.int64]

# Labels that repeat this many times running, on average, are worth handling a run at a time.
LONG_RUN = 3
# Pairs of neighbouring labels that are compared, to estimate the runs' length.
SAMPLED_NEIGHBOURS = 1009


def _is_missing(label: Any) -> bool:
    return is_missing_type(type(label)) or bool(label != label)


def _missing(labels: Array) -> NDArray[np.bool_] | None:
    """Flag the labels that are NaN, NaT, None or NA; return None if the dtype has no such."""
    if labels.dtype.kind in "fcmM":
        return np.asarray(labels != labels)
    if labels.dtype.kind != "O" and not hasattr(labels.dtype, "na_object"):
        return None
    items = labels.tolist()
    with suppress(TypeError):  # `encode` explains labels that cannot be hashed
        if any(map(_is_missing, set(items))):
            return np.fromiter(map(_is_missing, items), bool, len(items))
    return None


def _is_altered(groups: Any, labels: Array) -> bool:
    """Whether making the array may have rounded an integer, or spelled NaN as a word."""
    if labels.dtype.kind == "f" and not isinstance(groups, np.ndarray):
        return not np.all(np.abs(labels) < np.float64(2**53))
    return (
        labels.dtype.kind in "SU"
        and isinstance(groups, (list, tuple))
        and any(map(_is_missing, set(groups)))
    )


def _filled(groups: Any, given: Array, omit: bool) -> tuple[Array, NDArray[np.bool_] | None]:
    """Return the labels, and flags for the points that have none, which borrow a neighbour's."""
    labels = np.asarray(given)
    masked: Any = getattr(given, "mask", np.False_)
    if is_altered := _is_altered(groups, labels):
        labels = objects_of(groups)
    missing = _missing(labels)
    if missing is not None and not omit and (missing := missing & ~masked).any():
        raise ValueError(
            f"groups holds a missing label at index {missing.argmax()}; "
            "nan_policy='omit' leaves such points out"
        )
    absent: Any = masked if missing is None else missing | masked
    if not absent.any():
        return labels, None
    if absent.all():
        raise ValueError("every label in groups is missing")
    labels = labels[
        np.maximum.accumulate(np.where(absent, absent.argmin(), np.arange(len(labels))))
    ]
    if is_altered and not _is_altered(items := labels.tolist(), narrowed := np.array(items)):
        labels = narrowed
    return labels, absent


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
    step = len(labels) // SAMPLED_NEIGHBOURS + 1
    if LONG_RUN * np.count_nonzero(labels[1::step] != labels[:-1:step]) * step > len(labels):
        keys, codes = _encode_each(labels)
    else:
        changes = np.ones(len(labels) + 1, bool)
        changes[1:-1] = labels[1:] != labels[:-1]
        bounds = np.flatnonzero(changes)
        keys, codes = _encode_each(labels[bounds[:-1]])
        if np.all(codes[:-1] < codes[1:]):
            return keys[codes], None, np.diff(bounds)
        codes = np.repeat(codes, np.diff(bounds))
    codes = np.require(codes, np.int64, ["C", "A"])
    counts = count_codes(codes, len(keys))
    return keys[counts > 0], codes, counts


def encode(
    groups: Any, count: int, omit: bool
) -> tuple[Array, Indices | None, Indices, NDArray[np.bool_] | None]:
    """Return the sorted keys, each label's code, each code's count, and the points to leave out.

    Codes rise with the keys, but may skip numbers. They are None if the labels are in order.
    """
    given = np.asanyarray(groups)
    if given.shape != (count,):
        raise ValueError(
            f"groups must hold one label for each of the {count} points, not shape {given.shape}"
        )
    if given.dtype.kind == "O" and type(given) is np.ndarray:
        with suppress(TypeError):  # checking each object is slow; a missing one shows in the keys
            keys, codes, counts = _encode(given)
            if _missing(keys) is None:
                return keys, codes, counts, None
    labels, absent = _filled(groups, given, omit)
    try:
        return *_encode(labels), absent
    except TypeError as error:
        raise TypeError(f"groups must be labels that can be sorted together: {error}") from None
