"""Between the measuring functions and the core: nominal shapes go in, and results come out."""

from collections.abc import Sequence
from math import isnan
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

from fastfit._core.base.errors import DegenerateError
from fastfit._core.data.conversion import float_values
from fastfit._core.results.many import Shapes
from fastfit._core.results.single import Result
from fastfit._core.results.table import Table
from fastfit._core.shapes.columns import FIT
from fastfit._types import Floats

# One edge's Fit as an array of one, its inliers, and its other fields.
Reading = tuple[NDArray[np.void], NDArray[np.bool_], dict[str, Any]]

METHOD = "calipers"
NUMBERS = ("contrast", "coverage", "form_error")
BY_CALIPER = ("edge_points", "edge_contrasts", "calipers")
PLAIN = (float, int)
PAIRS = ("center", "axes", "start", "end")


def nominal_rows(**parts: Any) -> Floats:
    """Join the arguments into one row of numbers, or into a row for each of many shapes."""
    columns = []
    for name, part in parts.items():
        if part is None:
            raise TypeError(f"{name} is needed, unless the shape is given as a result")
        values = float_values(part, name)
        values = values if name in PAIRS else values[..., None]
        if values.ndim not in (1, 2) or (name in PAIRS and values.shape[-1] != 2):
            wanted = "(2,) or (n, 2)" if name in PAIRS else "() or (n,)"
            raise ValueError(f"{name} must have shape {wanted}, not {np.shape(part)}")
        columns.append(values)
    counts = {len(column) for column in columns if column.ndim == 2}
    if len(counts) > 1:
        raise ValueError(f"{' and '.join(parts)} give different numbers of shapes")
    if counts:
        columns = [np.broadcast_to(column, (*counts, column.shape[-1])) for column in columns]
    return np.concatenate(columns, axis=-1)


def is_point(value: Any) -> TypeGuard[Sequence[float]]:
    """Return whether it is two plain numbers."""
    if not (type(value) in (tuple, list) or (type(value) is np.ndarray and value.ndim == 1)):
        return False
    return len(value) == 2 and isinstance(value[0], PLAIN) and isinstance(value[1], PLAIN)


def is_result(shape: Any, *others: Any) -> bool:
    """Return whether the nominal shape is an earlier result, which leaves nothing else to give."""
    if not isinstance(shape, (Result, Shapes)):
        return False
    if any(other is not None for other in others):
        raise TypeError("a result gives the whole nominal shape, so give no other part of it")
    return True


def field_of(result: Any, name: str) -> Any:
    if (value := getattr(result, name, None)) is None:
        raise TypeError(f"this {type(result).__name__} has no {name} to measure from")
    return value


def failure() -> Reading:
    """Return the reading of a shape that an earlier step had already lost."""
    record = np.zeros(1, FIT)
    for name in FIT.names or ():
        record[name] = np.nan if FIT[name].kind == "f" else name == "status"
    nothing = np.empty((0, 2, 2))
    fields = dict.fromkeys(NUMBERS, np.nan) | {"endpoints": np.full((2, 2), np.nan)}
    arrays = nothing[:, 0], nothing[:, 0, 0], nothing
    return record, np.empty(0, bool), fields | dict(zip(BY_CALIPER, arrays, strict=True))


def ragged(arrays: list[Any]) -> NDArray[np.object_]:
    """Return an array of arrays, for shapes differ in their numbers of calipers."""
    return np.fromiter(arrays, object, len(arrays))


def one(kind: Any, reading: Reading) -> Any:
    """Return a single result. `kind` is the class of many."""
    record, inliers, fields = reading
    if not fields["coverage"]:
        raise DegenerateError(
            f"too few of the {len(inliers)} calipers found edges that agree on a "
            f"{kind._descriptor.name}: check the nominal shape (x is the column), the search "
            "distance, the polarity and the mask"
        )
    return Table.of_fits(kind._descriptor, record, True).single(0, METHOD, inliers, fields)


def many(kind: Any, readings: list[Reading]) -> Any:
    """Return the results of a batch."""
    records = np.frombuffer(b"".join(record.data for record, _, _ in readings), FIT)
    fields = [each for _, _, each in readings]
    rows: dict[str, Any] = {"inliers": ragged([inliers for _, inliers, _ in readings])}
    rows |= {name: np.array([each[name] for each in fields], float) for name in NUMBERS}
    rows |= {name: ragged([each[name] for each in fields]) for name in BY_CALIPER}
    if not kind._descriptor.is_closed:
        rows["endpoints"] = np.reshape([each["endpoints"] for each in fields], (-1, 2, 2))
    return kind(Table.of_fits(kind._descriptor, records, True), METHOD, rows)


def read_each(across: Any, rows: Floats, side_count: int = 1) -> Any:
    """Yield each row's readings. NaN marks a shape that failed before, and it fails again."""
    for row in rows.tolist():
        yield [failure()] * side_count if any(map(isnan, row)) else across(*row)


def measured(kind: Any, across: Any, rows: Floats) -> Any:
    """Measure one shape or many, as the rows say."""
    if rows.ndim == 1:
        return one(kind, across(*rows.tolist())[0])
    return many(kind, [reading for (reading,) in read_each(across, rows)])
