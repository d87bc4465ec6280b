"""Read dates and durations as seconds. Dates count from 1970 in UTC, and no digit is lost."""

import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastfit._core.data.conversion import held_array, is_missing_type
from fastfit._core.data.origins import less_origin, seconds_after

Array = NDArray[Any]
Floats = NDArray[np.float64]

TICKS_A_SECOND = {unit: 1000**k for k, unit in enumerate(["s", "ms", "us", "ns", "ps", "fs", "as"])}
NOT_A_TIME = -(2**63)
KINDS = {"": "plain numbers", "M": "dates", "m": "durations"}  # by NumPy's letter for them


def _from_object(item: Any) -> Any:
    if is_missing_type(type(item)) or item != item:
        return None
    item = getattr(item, "start_time", item)  # of a period
    if isinstance(item, datetime.date | datetime.timedelta) and hasattr(item, "asm8"):
        return item.asm8  # pandas's, which has nanoseconds
    if isinstance(item, datetime.datetime) and item.tzinfo:
        item = item.astimezone(datetime.UTC).replace(tzinfo=None)
    if isinstance(item, datetime.date | np.datetime64):
        return np.datetime64(item)
    if isinstance(item, datetime.timedelta | np.timedelta64):
        return np.timedelta64(item)
    raise TypeError


def _from_objects(objects: Array) -> Array:
    """Return an array of dates or durations; or the objects, if they are anything else."""
    try:
        items = [_from_object(item) for item in objects.flat]
    except TypeError:
        return objects
    given = (item for item, time in zip(objects.flat, items, strict=True) if time is not None)
    if len({getattr(item, "tzinfo", None) is None for item in given}) > 1:
        raise ValueError("only some of the dates have a time zone, so the others could be any time")
    kinds = {item.dtype.kind for item in items if item is not None}
    if len(kinds) > 1:
        raise TypeError("dates and durations are mixed, so they share no origin")
    return np.array(items, f"{kinds.pop()}8").reshape(objects.shape) if kinds else objects


def times_of(values: Any) -> Array | None:
    """Return dates or durations in seconds or finer, with NaT for a gap; or None for all else."""
    held = held_array(values)
    times = _from_objects(np.asarray(held)) if held.dtype.kind == "O" else np.asarray(held)
    kind = times.dtype.kind
    if kind not in "mM":
        return None
    unit = np.datetime_data(times.dtype)[0]
    if kind == "m" and unit in ("Y", "M", "generic"):
        raise ValueError(f"a duration of type {times.dtype} has no fixed length; give it in days")
    times = times.astype(f"{kind}8[{unit if unit in TICKS_A_SECOND else 's'}]", copy=False)
    mask = getattr(held, "mask", None)
    return times if mask is None else np.where(mask, np.array("NaT", times.dtype), times)


def ticks_of(times: Array) -> tuple[NDArray[np.int64], int]:
    """Return the integers that hold these times, and how many make a second."""
    return times.view(np.int64), TICKS_A_SECOND[np.datetime_data(times.dtype)[0]]


def seconds(times: Array, origin: Any = 0.0) -> Floats:
    """Return the seconds after an origin, rounded only then. NaT gives NaN."""
    return np.asarray(seconds_after(*ticks_of(times), origin))


def latest(times: Array, axis: int | None = None) -> Any:
    """Return the latest time in seconds, as an origin. NaT is the least int64, so max skips it."""
    ticks, per_second = ticks_of(times)
    last = (
        ticks.max(initial=NOT_A_TIME)
        if axis is None
        else ticks.max(axis, initial=NOT_A_TIME, keepdims=True)
    )
    if axis is None:
        return 0.0 if last == NOT_A_TIME else int(last) / per_second
    return np.where(last == NOT_A_TIME, 0, last) / per_second


def masked_like(values: Any, given: Any) -> Any:
    """Carry a mask over to converted values, for masked points are left out whatever the policy."""
    is_masked = isinstance(given, np.ndarray) and hasattr(given, "mask")
    return np.ma.array(values, mask=given.mask) if is_masked else values


def since_latest(times: Array, given: Any) -> tuple[Any, float]:
    """Return the seconds after the latest time, masked as `given` was; and that origin."""
    origin = float(latest(times))
    return masked_like(seconds(times, origin), given), origin


def offsets_from(origin: Any, values: Any, kind: str, name: str = "x") -> Floats:
    """Return values - origin, where a fit was made to this kind of x. Numbers are seconds."""
    try:
        return less_origin(values, origin, name)
    except TypeError:
        if (times := times_of(values)) is None:
            raise
    if times.dtype.kind != kind:
        raise TypeError(f"{name} holds {KINDS[times.dtype.kind]}, but the fit is to {KINDS[kind]}")
    return seconds(times, origin)


def refuse_scaling(kind: str) -> None:
    """Raise if x held times, since one factor cannot scale both those and y."""
    if kind:
        raise ValueError(
            f"x holds {KINDS[kind]}, which share no unit with y; scale y before the fit"
        )
