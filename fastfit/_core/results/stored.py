"""The pickled formats, which docs/api.md lists, and the migration from each to the next."""

from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

VERSION = 2

# Version 1 kept one kind of record for lines and circles, whose method's number told which.
METHODS_1 = (
    *("orthogonal", "ols", "deming", "york"),
    *("geometric", "hyper", "taubin", "pratt", "kasa", "three-point", "svr", "edges"),
)
SHARED_1 = "x y n weight squares variance threshold votes scale_x scale_y scale_weight status"
LINE_DETAILS_1 = "slope spread r_squared"
CIRCLE_DETAILS_1 = "x_by_x x_by_y x_by_radius y_by_y y_by_radius radius_by_radius"
VERTICAL_RESIDUALS = 32  # a flag since version 2


def check_version(version: int) -> None:
    """Refuse what a later release stored, rather than misread it."""
    if version > VERSION:
        raise ValueError(
            f"this pickle has format version {version}, but this fastfit reads versions up to "
            f"{VERSION}; upgrade fastfit"
        )


def _is_line_1(method: str) -> bool:
    return METHODS_1.index(method) < METHODS_1.index("geometric")


def _columns_from_1(records: NDArray[np.void], method: str) -> dict[str, Any]:
    columns = {name: records[name] for name in SHARED_1.split()}
    columns["flags"] = records["flags"] | (VERTICAL_RESIDUALS if method == "ols" else 0)
    if _is_line_1(method):
        columns |= {name: records[name] for name in ("normal_x", "normal_y", "level")}
    else:
        columns["radius"] = records["level"]
    details = LINE_DETAILS_1 if _is_line_1(method) else CIRCLE_DETAILS_1
    return columns | {name: records["details"][..., k] for k, name in enumerate(details.split())}


def upgrade_single(version: int, *state: Any) -> tuple[Any, ...]:
    """Return (class, method, columns, inliers, extras)."""
    check_version(version)
    if version == 1:
        record, inliers, extras = state
        method = METHODS_1[record["method"]]
        kind = getattr(import_module("fastfit"), "Line" if _is_line_1(method) else "Circle")
        return kind, method, _columns_from_1(record, method), inliers, extras
    return state


def upgrade_many(version: int, *state: Any) -> tuple[Any, ...]:
    """Return (class, columns, method, arrays by row, arrays by point)."""
    check_version(version)
    if version == 1:
        kind, records, method, rows, points = state
        columns = _columns_from_1(records, method)
        del columns["votes"]
        if not (points or "inliers" in rows):
            del columns["threshold"]
        return kind, columns, method, rows, points
    return state
