"""The times of a batch as seconds, with an origin for each group that needs its own."""

from typing import Any, NamedTuple

import numpy as np

from fastfit._core.data.arranging import moved, number_groups
from fastfit._core.data.times import Floats, latest, masked_like, seconds, ticks_of, times_of


class Timeline(NamedTuple):
    seconds: Any  # laid out as the times were
    origin: Floats  # which broadcasts to the groups
    kind: str  # the dtype's kind: "M" for dates, "m" for durations


def _of_parts(parts: Any, origin: float | None) -> Timeline | None:
    """Convert a list of groups, of which an empty one may be of any type."""
    each = [timeline_of(part, part, None, None, None, origin) for part in parts]
    kinds = {line and line.kind for line, part in zip(each, parts, strict=True) if len(part)}
    if kinds not in ({"M"}, {"m"}):
        return None
    origins = np.array([line.origin if line else 0.0 for line in each])
    return Timeline([line.seconds if line else [] for line in each], origins, str(kinds.pop()))


def timeline_of(
    x: Any, y: Any, groups: Any, offsets: Any, axis: int | None, origin: float | None = None
) -> Timeline | None:
    """Return None unless x holds times. A given `origin` serves every group."""
    if isinstance(x, list | tuple) and x and np.ndim(x[0]) == 1 and axis is None:
        return _of_parts(x, origin)
    if y is None or (times := times_of(x)) is None:
        return None
    ticks, per_second = ticks_of(times)
    if origin is not None or times.ndim == 0 or not np.any(ticks % per_second):
        each = origins = np.array(origin or 0.0)  # whole seconds are exact from any origin
    elif times.ndim == 1 and not (groups is None and offsets is None):
        _, numbers, _ = number_groups(len(times), groups, offsets)
        last = np.full(numbers.max() + 1 if offsets is None else len(offsets) - 1, ticks.min())
        np.maximum.at(last, numbers, ticks)
        origins = np.nan_to_num(seconds(last.view(times.dtype)))
        each = origins[numbers]
    elif axis is None or times.ndim == 1:
        each = latest(times, -1)
        origins = each[..., 0]
    else:
        axes = max(times.ndim, np.ndim(y))
        times = times[(None,) * (axes - times.ndim)]
        each = latest(times, axis)
        origins = moved(each, axis, axes)[..., 0]
    return Timeline(
        masked_like(seconds(times, each).reshape(np.shape(x)), x), origins, times.dtype.kind
    )
