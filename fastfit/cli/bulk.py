"""Read a large, regular table with Arrow. Whatever is irregular is left to cells.py."""

import re
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from fastfit.cli.layout import MISSING, Cells, Layout, tidy

SPACE, TAB, RETURN, NEWLINE = b" \t\r\n"


def _single_spaced(text: Any) -> Any:
    """Leave one space between aligned columns, and none at the ends of lines."""
    if np.any(text == TAB):
        text = np.where(text == TAB, np.uint8(SPACE), text)
    is_spare = text == SPACE
    is_spare[1:] &= text[:-1] <= SPACE  # after a space or the end of a line
    text = text[~is_spare]
    is_spare = text == SPACE
    is_spare[:-1] &= text[1:] < SPACE
    return text[~is_spare] if is_spare.any() else text


def _body(layout: Layout, omit: bool) -> Any:
    """Return the rows of data, or None if Arrow could take another kind of line for one."""
    data, delimiter = layout.data, layout.dialect.delimiter.encode()
    ends = islice(re.finditer(rb"\r\n?|\n", data), layout.skip)
    start, stop = max((end.end() for end in ends), default=0), len(data)
    while stop > start and data[stop - 1] in delimiter + b" \r\n":  # a spreadsheet's empty rows
        stop -= 1
    if found := re.compile(rb"[\r\n]|\Z").search(data, stop):
        stop = found.start()
    empty_row = b"\n" + delimiter * (len(layout.names) - 1)
    if len(delimiter) > 1 or data.find(b"#", start) >= 0:
        return None
    if omit and any(data.find(empty_row + end, start, stop) >= 0 for end in (b"\r", b"\n")):
        return None
    text = np.frombuffer(data, np.uint8)[start:stop]
    return _single_spaced(text) if delimiter == b" " else text


def _count_lines(text: NDArray[np.uint8]) -> int:
    is_end = (text == NEWLINE) | (text == RETURN)
    return int(np.count_nonzero(is_end[:-1] & ~is_end[1:])) + 1


def _numbers(column: Any) -> NDArray[Any]:
    # Arrow's own conversion is slow to start, for it imports pandas.
    return np.asarray(column) if column.null_count else np.from_dlpack(column)


def read_in_bulk(
    layout: Layout, columns: list[int], group: int | None, decimal: str, omit: bool
) -> Cells | None:
    """Return what `RowReader.read` would, or None."""
    body = _body(layout, omit)
    if body is None or group in columns:
        return None
    types = {str(index): pa.float64() for index in columns}
    if group is not None:
        types[str(group)] = pa.dictionary(pa.int32(), pa.string())
    missing = [*MISSING, *map(str.upper, MISSING)] if omit else []
    try:
        table = csv.read_csv(
            pa.BufferReader(body),
            csv.ReadOptions(column_names=list(map(str, range(len(layout.names))))),
            csv.ParseOptions(delimiter=layout.dialect.delimiter, quote_char=layout.dialect.quote),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                decimal_point=decimal,
                null_values=missing,
            ),
        )
    except pa.ArrowInvalid:
        return None
    # An unclosed quotation mark in a last column would have swallowed the rows after it.
    if np.any(body == ord(layout.dialect.quote)) and table.num_rows != _count_lines(body):
        return None
    table = table.unify_dictionaries().combine_chunks()
    numbers = [_numbers(table[str(index)].chunk(0)) for index in columns]
    if not (omit or all(np.isfinite(values).all() for values in numbers)):
        return None
    if group is None:
        return Cells(numbers, None, [])
    labels, places = table[str(group)].chunk(0), dict[str, int]()
    codes = [places.setdefault(tidy(name), len(places)) for name in labels.dictionary.to_pylist()]
    if "" in places:
        return None
    return Cells(numbers, np.array(codes)[_numbers(labels.indices)], list(places))
