"""Write results as text and JSON."""

import json
import math
import re
import sys
from typing import Any

import numpy as np

import fastfit

Record = dict[str, Any]

# Significant digits of text: enough for survey coordinates to the millimetre.
DIGITS = 10
ERROR_DIGITS = 4
# Text leaves out the fields that say again what others do; --json has them all.
HIDDEN = ("chi2", "dof")
SAID_BY_SLOPE = (
    "angle",
    "point_x",
    "point_y",
    "direction_x",
    "direction_y",
    "normal_x",
    "normal_y",
)
PERIODS = {"slope_per_day": 86_400, "slope_per_year": 365.25 * 86_400}  # in seconds
STATISTICS = ("rms", "p_value", "form_error", "threshold", "coverage", "score")


def printable(text: str) -> str:
    """Keep a name on one line, and its control characters away from the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def explain(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return re.sub(r'\bmethod="([\w-]+)"', r"--method \1", str(error)) or type(error).__name__


def warn(message: str) -> None:
    print(f"fastfit: {printable(message)}", file=sys.stderr)


def _rates(lines: Any) -> Record:
    """Return a slope per second over longer times too, and Sen's interval."""
    rates = {name: lines.slope * length for name, length in PERIODS.items() if lines._x_kind}
    if lines.method == "theil-sen":
        ends = lines.confidence_interval().slope
        rates |= {"slope_low": ends[..., 0], "slope_high": ends[..., 1]}
    return {name: np.ravel(values).tolist() for name, values in rates.items()}


def records_of(result: Any, source: Record) -> list[Record]:
    """Return a record for each shape. What is not finite is None, for JSON has no such numbers."""
    columns = {name: np.ravel(values).tolist() for name, values in result.to_dict().items()}
    count = len(columns["n"])
    if "slope" in columns:
        upright = zip(columns["slope"], columns["point_x"], strict=True)
        crossings = [x if math.isinf(slope) else None for slope, x in upright]
        columns = {"slope": columns["slope"], "x_intercept": crossings} | _rates(result) | columns
    statuses = columns.get("status", [fastfit.Status.OK])
    columns["status"] = [fastfit.Status(code).name.lower() for code in statuses]
    source = ({"method": result.method} if hasattr(result, "method") else {}) | source
    columns |= {name: [text] * count for name, text in source.items()}
    for name, values in columns.items():
        if values and isinstance(values[0], float):
            columns[name] = [value if math.isfinite(value) else None for value in values]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def write_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))


def _cell(name: str, value: Any) -> str:
    if isinstance(value, float):
        is_rough = name.endswith("_stderr") or name in STATISTICS
        return f"{value:.{ERROR_DIGITS if is_rough else DIGITS}g}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "-" if value is None else printable(str(value))


def _shown(names: list[str]) -> list[str]:
    """Return the fields for a table of text, each followed by its standard error."""
    hidden = (*HIDDEN, *SAID_BY_SLOPE) if "slope" in names else HIDDEN
    values = [name for name in names if not (name in hidden or name.endswith("_stderr"))]
    return [each for name in values for each in (name, f"{name}_stderr")]


def write_table(records: list[Record], *, downwards: bool = False) -> None:
    """Print aligned columns, leaving out those that say nothing."""
    records = [
        record if record.get("x_intercept") is None else record | {"slope": "vertical"}
        for record in records
    ]
    rows = [
        [name, *(_cell(name, record.get(name)) for record in records)]
        for name in (_shown(list(records[0])) if records else ())
        if any(
            record.get(name) not in (None, "ok" if name == "status" else None) for record in records
        )
    ]
    if not downwards:
        rows = list(map(list, zip(*rows, strict=True)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
