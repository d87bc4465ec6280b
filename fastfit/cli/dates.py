"""Read a table's column of dates, or say why it could be read two ways."""

import re
from argparse import Namespace
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa

from fastfit.cli.layout import MISSING, Layout, is_comment
from fastfit.cli.parser import parse

CLOCK = r"(?P<hour>\d\d?):(?P<rest>[0-5]\d(?::[0-5]\d(?:[.,]\d{1,9})?)?)"
DATE = re.compile(
    r"(?P<day>\d{4}-\d\d|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d?[- ][a-z]{3,9}[- ]\d{2,4}"
    rf"|[a-z]{{3,9}} \d\d?,? \d{{4}})(?:[T ]{CLOCK} ?(?P<zone>Z|UTC|[-+]\d\d(?::?\d\d)?)?)?",
    re.IGNORECASE,
)
# The ways to read a day, once its separators have been turned into hyphens.
ORDERS = (
    "%Y-%m-%d",
    "%Y-%m",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d-%b-%Y",
    "%d-%B-%Y",
    "%b-%d-%Y",
    "%B-%d-%Y",
)
ADVICE = "give --date-format, such as %d/%m/%Y, or write dates as 2024-01-31"


def _mostly(layout: Layout, index: int, pattern: Any) -> bool:
    cells = [cell for row in layout.last for cell in row[index : index + 1]]
    found = [bool(re.fullmatch(pattern, cell)) for cell in cells if cell.casefold() not in MISSING]
    return 2 * sum(found) >= len(found) > 0


def date_columns(layout: Layout) -> list[int]:
    return [index for index in range(len(layout.names)) if _mostly(layout, index, DATE)]


def with_clock(layout: Layout, index: int) -> list[int]:
    """Return a column of dates, and the next one too if that holds their times of day."""
    return [index, index + 1] if _mostly(layout, index + 1, CLOCK) else [index]


def _read_with_arrow(layout: Layout, index: int, count: int) -> Any:
    """Let Arrow convert ISO dates; return None if some cell or row needs a closer look."""
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            types = {index: pa.timestamp("us", zone)}
            table = parse(layout.body, layout.delimiter, len(layout.names), types, null_values=[])
            if table.num_rows == count:
                return np.from_dlpack(table[0].combine_chunks().view(pa.int64())).view("M8[us]")
    return None


def _read_days(first_lines: dict[str, int]) -> dict[str, datetime]:
    """Read every day in the one order of day, month and year that suits them all."""
    readings: list[dict[str, datetime]] = [{} for _ in ORDERS]
    for order, reading in zip(ORDERS, readings, strict=True):
        with suppress(ValueError):
            for day in first_lines:
                reading[day] = datetime.strptime(re.sub("[/., ]+", "-", day), order)
    best = max(readings, key=len)
    for day, line in first_lines.items():
        if day not in best:
            raise ValueError(f"line {line}: {day!r} is not a date that is clear; {ADVICE}")
        if any(len(other) == len(first_lines) and other[day] != best[day] for other in readings):
            raise ValueError(f"line {line}: {day!r} could be day first or month first; {ADVICE}")
    return best


def _as_iso(cell: str, line: int, pattern: str | None) -> re.Match[str]:
    with suppress(ValueError):
        if pattern:
            time = datetime.strptime(cell, pattern)
            cell = (time.astimezone(UTC) if time.tzinfo else time).isoformat()
        if (match := DATE.fullmatch(cell)) and int(match["hour"] or 0) < 24:
            return match
    raise ValueError(f"line {line}: {cell!r} is not a date; {ADVICE}")


def _in_utc(day: datetime, match: re.Match[str]) -> np.datetime64:
    clock = f"{int(match['hour'] or 0):02}:{match['rest'] or '00'}".replace(",", ".")
    time = np.datetime64(f"{day.date().isoformat()}T{clock}")
    zone = re.sub("[:A-Z]", "", (match["zone"] or "").upper()).ljust(5, "0")
    ahead = 60 * int(zone[1:3]) + int(zone[3:])
    return time - np.timedelta64(-ahead if zone[0] == "-" else ahead, "m")


def read_dates(layout: Layout, columns: list[int], count: int, options: Namespace) -> Any:
    """Return the dates of the table's `count` rows, from the columns that `with_clock` gives."""
    if len(columns) == 1 and not options.date_format:  # noqa: SIM102
        if (dates := _read_with_arrow(layout, columns[0], count)) is not None:
            return dates
    matches: dict[int, re.Match[str] | None] = {}
    for line, row in layout.rows():
        if is_comment(row, layout.numeric):
            continue
        cell = " ".join(row[columns[0] : columns[-1] + 1]).strip()
        if (is_missing := cell.casefold() in MISSING) and options.nan_policy != "omit":
            raise ValueError(f"line {line}: the date is missing; --nan-policy omit skips it")
        matches[line] = None if is_missing else _as_iso(cell, line, options.date_format)
    given = {line: match for line, match in matches.items() if match}
    zones = {bool(match["zone"]): line for line, match in reversed(given.items())}
    if len(zones) > 1:
        raise ValueError(f"line {zones[False]}: this date has no time zone, but others have one")
    lines = {match["day"]: line for line, match in reversed(given.items())}
    days = _read_days(dict(sorted(lines.items(), key=lambda each: each[1])))
    return np.array([m and _in_utc(days[m["day"]], m) for m in matches.values()], "M8")
