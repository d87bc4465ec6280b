"""Turn the chosen columns of a text table into arrays, or name the line that prevents it."""

import math
import re
from argparse import Namespace
from array import array
from itertools import islice

import numpy as np

from fastfit._extras import needing
from fastfit.cli.layout import MISSING, NUMBER, Cells, Layout, is_comment, tidy
from fastfit.cli.output import warn

# From about here, Arrow's speed repays the time that it takes to import.
BULK_BYTES = 1 << 21
# Arrow is told the decimal mark that so many rows show, and stops at any cell that differs.
FIRST_ROWS = 100


class RowReader:
    """Reads a row at a time, and learns the decimal mark from the first cell that has one."""

    def __init__(self, layout: Layout, columns: list[int], options: Namespace) -> None:
        self.layout = layout
        self.columns = columns
        self.omit = options.nan_policy == "omit"
        self.given: str | None = options.decimal
        self.decimal = self.given
        # Semicolons are used where commas are decimal; elsewhere 1,234 may be a thousand and more.
        self.trusts_commas = options.decimal is not None or layout.dialect.delimiter == ";"
        self.doubt: str | None = None

    def place(self, line: int, index: int) -> str:
        return f"line {line}, column {self.layout.names[index] or index + 1}"

    def convert(self, number: re.Match[str], line: int, index: int) -> float:
        cell, thousands = number[0], number["thousands"]
        # In "1,234" the comma could be either.
        is_open = thousands in (".", ",") and not number["mark"] and cell.count(thousands) == 1
        digits = cell
        if thousands and (not is_open or self.given not in (None, thousands)):
            digits = cell.replace(thousands, "")
        mark = "," if "," in digits else "." if "." in digits else None
        self.decimal = self.decimal or mark
        if mark and mark != self.decimal:
            raise ValueError(
                f"{self.place(line, index)}: {cell!r} holds {mark!r}, but the decimal mark is "
                f"{self.decimal!r}; if one of them separates thousands, give the other as --decimal"
            )
        if mark == "," and not self.trusts_commas:
            self.trusts_commas = not is_open
            self.doubt = self.doubt or f"{self.place(line, index)}: {cell!r}"
        return float(digits.replace(",", ".").replace("\u2212", "-"))

    def number(self, cell: str, line: int, index: int) -> float:
        value = math.nan
        if number := NUMBER.fullmatch(cell):
            value = self.convert(number, line, index)
        elif cell.casefold() not in MISSING:
            is_first = line == self.layout.skip + 1
            hint = "; if that line is a title, give --skip-rows" * is_first
            raise ValueError(f"{self.place(line, index)}: {cell!r} is not a number{hint}")
        if not (math.isfinite(value) or self.omit):
            raise ValueError(
                f"{self.place(line, index)}: the cell is {repr(cell) if cell else 'empty'}; "
                "--nan-policy omit leaves such rows out"
            )
        return value

    def read(self, group: int | None, most: int | None = None) -> Cells:
        layout, width = self.layout, len(self.layout.names)
        numbers = [array("d") for _ in self.columns]
        groups, places, comments = array("q"), dict[str, int](), 0
        for line, row in islice(layout.dialect.rows(layout.data, layout.skip), most):
            if is_comment(row, layout.numeric):
                comments += 1
                continue
            if len(row) < layout.least_width or any(row[width:]):
                raise ValueError(f"line {line}: most rows have {width} cells, and this {len(row)}")
            row += [""] * (width - len(row))
            for index, values in zip(self.columns, numbers, strict=True):
                values.append(self.number(row[index], line, index))
            if group is not None:
                if not row[group]:
                    raise ValueError(f"{self.place(line, group)}: the group is empty")
                groups.append(places.setdefault(tidy(row[group]), len(places)))
        if comments and most is None:
            warn(f"skipped {comments} comment line{'s' * (comments > 1)} among the data")
        codes = None if group is None else np.array(groups)
        return Cells([np.array(values) for values in numbers], codes, list(places))


def read_cells(layout: Layout, columns: list[int], group: int | None, options: Namespace) -> Cells:
    """Read these columns as numbers, and the `group` column as text."""
    reader = RowReader(layout, columns, options)
    cells = None
    if len(layout.data) >= BULK_BYTES:
        reader.read(group, FIRST_ROWS)
        if reader.decimal != "," or reader.trusts_commas:
            with needing("cli"):
                from fastfit.cli.bulk import read_in_bulk

            cells = read_in_bulk(layout, columns, group, reader.decimal or ".", reader.omit)
    cells = cells or reader.read(group)
    if reader.doubt and not reader.trusts_commas:
        raise ValueError(
            f"{reader.doubt} may hold a decimal comma or a thousands separator; "
            "give --decimal ',' or --decimal '.'"
        )
    return cells
