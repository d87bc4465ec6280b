"""Turn the chosen columns of a text table into arrays, or name the line that prevents it."""

import math
import re
import unicodedata
from argparse import Namespace
from typing import Any

import numpy as np
import pyarrow as pa

from fastfit.cli.layout import MISSING, NUMBER, Layout, is_comment
from fastfit.cli.output import warn
from fastfit.cli.parser import parse

# The columns of numbers; each row's place among the groups' names; and those names.
Cells = tuple[list[Any], Any, list[str]]


def _place_of(name: str, places: dict[str, int]) -> int:
    """Names that look alike are one group, whatever spaces and accents they were typed with."""
    words = unicodedata.normalize("NFC", name).replace("\0", " ").split()
    return places.setdefault(" ".join(words), len(places))


def _mark_shown(number: re.Match[str]) -> str | None:
    """Return the decimal mark that a number must be using; None for 12, or the ambiguous 1,234."""
    cell, thousands = number[0], number["thousands"]
    if thousands in (".", ","):
        return ".,".strip(thousands) if number["mark"] or cell.count(thousands) > 1 else None
    return "," if "," in cell else "." if "." in cell else None


def _read_with_arrow(
    layout: Layout, columns: list[int], group: Any, mark: str, options: Any
) -> Cells | None:
    """Let Arrow convert the numbers; return None if some cell or row needs a closer look."""
    body, width, omit = layout.body, len(layout.names), options.nan_policy == "omit"
    if group in columns or (b"#" in body and re.search(rb"(?m)^\W*#", body)):
        return None
    types = dict.fromkeys(columns, pa.float64())
    if group is not None:
        types[group] = pa.dictionary(pa.int32(), pa.string())
    nulls = [*MISSING, *map(str.upper, MISSING)] if omit else []
    try:
        table = parse(body, layout.delimiter, width, types, decimal_point=mark, null_values=nulls)
    except pa.ArrowInvalid:
        return None
    table = table.unify_dictionaries().combine_chunks()
    chunks = [table[str(index)].chunk(0) for index in columns]
    if all(chunk.null_count for chunk in chunks) and re.search(rb"\n[^\w\n]+\n", body):
        return None  # a blank row must be skipped, and not counted as a missing point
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


def _read_each_cell(
    layout: Layout, columns: list[int], group: Any, usual: str, options: Any
) -> Cells:
    """Look at each cell: for comments, thousands separators, and what to say of a fault."""
    width, lines = len(layout.names), list(layout.rows())
    rows = {line: row for line, row in lines if not is_comment(row, layout.numeric)}
    for line, row in rows.items():
        if len(row) < layout.least_width or any(row[width:]):
            raise ValueError(f"line {line}: most rows have {width} cells, and this {len(row)}")
        row += [""] * (width - len(row))
    matches = (NUMBER.fullmatch(row[index]) for row in rows.values() for index in columns)
    proofs = [(shown, each[0]) for each in matches if each and (shown := _mark_shown(each))]
    mark = options.decimal or (proofs[-1][0] if proofs else usual)
    other = ".,".strip(mark)
    has_thousands = options.decimal or any(other in cell for _, cell in proofs)

    def convert(line: int, index: int) -> float:
        cell, value, noun, cause = rows[line][index], math.nan, "cell", ""
        if not (number := NUMBER.fullmatch(cell)):
            hint = "; if that line is a title, give --skip-rows" * (line == layout.skip + 1)
            cause = "" if cell.casefold() in MISSING else f"{cell!r} is not a number{hint}"
        elif _mark_shown(number) == other:
            cause = f"{cell!r} does not go with the decimal mark {mark!r}"
        elif other in cell and not has_thousands:
            cause = f"{cell!r} may hold a decimal mark or a thousands separator; give --decimal"
        else:
            digits = cell.replace((number["thousands"] or mark).strip(mark), "")
            value = float(digits.replace(mark, ".").replace("\u2212", "-"))
        if group is not None and not rows[line][group] and not cause:
            index, cell, value, noun = group, "", math.nan, "group"
        if not (cause or math.isfinite(value) or options.nan_policy == "omit"):
            cause = f"the {noun} is {repr(cell) if cell else 'empty'}; --nan-policy omit skips it"
        if cause:
            raise ValueError(f"line {line}, column {layout.names[index] or index + 1}: {cause}")
        return value

    numbers = np.array([[convert(line, index) for index in columns] for line in rows]).T
    if comments := len(lines) - len(rows):
        warn(f"skipped {comments} comment line{'s' * (comments > 1)} among the data")
    if group is None:
        return [*numbers], None, []
    places: dict[str, int] = {}
    groups = [_place_of(row[group], places) if row[group] else 0 for row in rows.values()]
    return [*numbers], np.array(groups), [*places] or [""]


def read_cells(layout: Layout, columns: list[int], group: int | None, options: Namespace) -> Cells:
    """Read these columns as numbers, and the `group` column as text."""
    mark = options.decimal or ("," if layout.delimiter == ";" else ".")  # as spreadsheets have it
    cells = _read_with_arrow(layout, columns, group, mark, options)
    if not (cells or options.decimal):  # try the other mark, if the last rows use it
        numbers = (NUMBER.fullmatch(c) for row in layout.last for i in columns for c in row[i:][:1])
        if (other := ".,".strip(mark)) in map(_mark_shown, filter(None, numbers)):
            cells = _read_with_arrow(layout, columns, group, other, options)
    return cells or _read_each_cell(layout, columns, group, mark, options)
