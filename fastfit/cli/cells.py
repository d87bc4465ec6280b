"""Turn the chosen columns of a text table into arrays, or name the line that prevents it."""

import math
import re
import unicodedata
from argparse import Namespace
from array import array
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from fastfit.cli.layout import MISSING, NUMBER, Layout, is_comment
from fastfit.cli.output import warn

# The columns of numbers; each row's place among the groups' names; and those names.
Cells = tuple[list[Any], Any, list[str]]


def _place_of(name: str, places: dict[str, int]) -> int:
    """Names that look alike are one group, whatever spaces and accents they were typed with."""
    return places.setdefault(unicodedata.normalize("NFC", " ".join(name.split())), len(places))


def _mark_shown(number: re.Match[str]) -> str | None:
    """Return the decimal mark that a number proves: none, for 12 and for 1,234."""
    cell, thousands = number[0], number["thousands"]
    if thousands in (".", ","):
        return ".,".strip(thousands) if number["mark"] or cell.count(thousands) > 1 else None
    return "," if "," in cell else "." if "." in cell else None


def _find_mark(layout: Layout, columns: list[int]) -> str | None:
    rows = chain(layout.sample, (row for _, row in layout.rows()))
    numbers = (NUMBER.fullmatch(cell) for row in rows for i in columns for cell in row[i : i + 1])
    return next(filter(None, map(_mark_shown, filter(None, numbers))), None)


def _plain(layout: Layout, columns: list[int], group: Any, mark: str, omit: bool) -> Cells | None:
    """Let Arrow convert the numbers; return None if some cell or row needs a closer look."""
    body, dialect = layout.body, layout.dialect
    if group in columns or (b"#" in body and re.search(rb"(?m)^\W*#", body)):
        return None
    types = dict.fromkeys(columns, pa.float64())
    if group is not None:
        types[group] = pa.dictionary(pa.int32(), pa.string())
    nulls = [*MISSING, *map(str.upper, MISSING)] if omit else []
    try:
        table = dialect.parse(body, len(layout.names), types, decimal_point=mark, null_values=nulls)
    except pa.ArrowInvalid:
        return None
    table = table.unify_dictionaries().combine_chunks()
    chunks = [table[str(index)].chunk(0) for index in columns]
    if all(chunk.null_count for chunk in chunks) and re.search(rb"\n[^\w\n]+\n", body):
        return None  # a blank row is no missing point
    # Arrow's own conversion is slow to start, for it imports pandas.
    numbers = [np.asarray(chunk) if chunk.null_count else np.from_dlpack(chunk) for chunk in chunks]
    if not (omit or all(np.isfinite(values).all() for values in numbers)):
        return None
    if group is None:
        return numbers, None, []
    labels, places = table[str(group)].chunk(0), dict[str, int]()
    codes = np.array([_place_of(name, places) for name in labels.dictionary.to_pylist()])
    groups = codes.take(np.asarray(np.from_dlpack(labels.indices), np.intp))
    return None if "" in places else (numbers, groups, [*places])


def _closely(layout: Layout, columns: list[int], group: Any, mark: str, options: Any) -> Cells:
    """Look at each cell: for comments, thousands separators, and what to say of a fault."""
    width, other_mark, comments = len(layout.names), ".,".strip(mark), 0
    numbers, groups, places = [array("d") for _ in columns], array("q"), dict[str, int]()
    doubt, has_thousands = None, options.decimal is not None

    def fault(line: int, index: int, cause: str) -> ValueError:
        return ValueError(f"line {line}, column {layout.names[index] or index + 1}: {cause}")

    def missing(line: int, index: int, cause: str) -> float:
        if options.nan_policy != "omit":
            raise fault(line, index, f"{cause}; --nan-policy omit leaves such rows out")
        return math.nan

    def convert(cell: str, line: int, index: int) -> float:
        nonlocal doubt, has_thousands
        if not (number := NUMBER.fullmatch(cell)):
            if cell.casefold() in MISSING:
                return math.nan
            hint = "; if that line is a title, give --skip-rows" * (line == layout.skip + 1)
            raise fault(line, index, f"{cell!r} is not a number{hint}")
        if (shown := _mark_shown(number)) == other_mark:
            raise fault(line, index, f"{cell!r} does not go with the decimal mark {mark!r}")
        if other_mark in cell:
            has_thousands |= shown is not None
            cause = f"{cell!r} may hold a decimal mark or a thousands separator; give --decimal"
            doubt = doubt or fault(line, index, f"{cause} ',' or --decimal '.'")
        if number["thousands"] not in (None, mark):
            cell = cell.replace(number["thousands"], "")
        return float(cell.replace(mark, ".").replace("\u2212", "-"))

    for line, row in layout.rows():
        if is_comment(row, layout.numeric):
            comments += 1
            continue
        if len(row) < layout.least_width or any(row[width:]):
            raise ValueError(f"line {line}: most rows have {width} cells, and this {len(row)}")
        row += [""] * (width - len(row))
        for index, values in zip(columns, numbers, strict=True):
            values.append(convert(cell := row[index], line, index))
            if not math.isfinite(values[-1]):
                missing(line, index, f"the cell is {repr(cell) if cell else 'empty'}")
        if group is not None:
            groups.append(_place_of(row[group], places) if row[group] else 0)
            if not row[group]:
                numbers[0][-1] = missing(line, group, "the group is empty")
    if doubt and not has_thousands:
        raise doubt
    if groups and not places:
        raise ValueError("every row's group is empty")
    if comments:
        warn(f"skipped {comments} comment line{'s' * (comments > 1)} among the data")
    return [*map(np.array, numbers)], np.array(groups) if places else None, [*places]


def read_cells(layout: Layout, columns: list[int], group: int | None, options: Namespace) -> Cells:
    """Read these columns as numbers, and the `group` column as text."""
    omit = options.nan_policy == "omit"
    # Semicolons are used where commas are decimal.
    usual = options.decimal or ("," if layout.dialect.delimiter == ";" else ".")
    cells = _plain(layout, columns, group, usual, omit)
    mark = usual if cells or options.decimal else _find_mark(layout, columns) or usual
    if mark != usual:
        cells = _plain(layout, columns, group, mark, omit)
    return cells or _closely(layout, columns, group, mark, options)
