"""Cut the text of a table into cells, with Arrow."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

Row = list[str]
Line = tuple[int, Row]

SPACE, NEWLINE = b" \n"
# Arrow needs each row to fit in a block, and counts a block's bytes in 32 bits.
LARGEST_BLOCK = 1 << 30
# In these patterns D stands for the delimiter. A quote inside a cell, as for inches, is plain text.
SOUND_QUOTES = rb'(?:[^"]*+(?:(?<![^D\n])"(?:[^"]++|"")*+"(?![^D\n])|(?<=[^D\n])"))*+'
QUOTE_PADDING = rb'(?m)(?<![^D\n]) +(?=")|(?<=") +(?=D|$)'


def _pattern(template: bytes, delimiter: str) -> re.Pattern[bytes]:
    return re.compile(template.replace(b"D", re.escape(delimiter).encode()))


def tidied(data: bytes, delimiter: str) -> bytes:
    """Drop the padding that Arrow would take for cells. A space stands for any run of blanks."""
    if delimiter != " ":
        is_padded = b'"' in data and (b' "' in data or b'" ' in data)
        return _pattern(QUOTE_PADDING, delimiter).sub(b"", data) if is_padded else data
    text = np.frombuffer(data.replace(b"\t", b" "), np.uint8)  # a pattern would take seconds
    text = text[(text != SPACE) | (np.roll(text, 1) > SPACE)]
    return bytes(text[(text != SPACE) | (np.roll(text, -1) != NEWLINE)].data)


def check_quotes(data: bytes, delimiter: str, skipped: int) -> None:
    """Arrow reads "1"2 as 12, and lets an unclosed mark swallow the rows after it."""
    sound = b'"' in data and _pattern(SOUND_QUOTES, delimiter).match(data)
    if sound and (place := data.find(b'"', sound.end())) >= 0:
        line = skipped + data.count(b"\n", 0, place) + 1
        raise ValueError(f"line {line}: a quotation mark is out of place")


def parse(
    data: bytes, delimiter: str, width: int, types: Any, ragged: Any = None, **options: Any
) -> Any:
    """Return the columns in `types`. `ragged` takes rows of other widths, by their numbers."""
    block = min(len(data) + 1, LARGEST_BLOCK) if ragged else None
    names, types = [*map(str, range(width))], {str(index): types[index] for index in types}
    rules = {"newlines_in_values": b'"' in data, "ignore_empty_lines": not ragged}
    return csv.read_csv(
        pa.BufferReader(data),
        csv.ReadOptions(use_threads=not ragged, block_size=block, column_names=names),
        csv.ParseOptions(delimiter=delimiter, invalid_row_handler=ragged, **rules),
        csv.ConvertOptions(column_types=types, include_columns=[*types], **options),
    )


def _records(data: bytes, delimiter: str, width: int) -> Iterator[tuple[str, ...]]:
    """Yield every row. Arrow takes one width at a time, so it reads the others afterwards."""
    ragged: dict[int, dict[int, str]] = defaultdict(dict)

    def set_aside(row: Any) -> str:
        ragged[row.actual_columns][row.number] = f"{row.text}\n"
        return "skip"

    table = parse(data, delimiter, width, dict.fromkeys(range(width), pa.string()), set_aside)
    regular = zip(*table.to_pydict().values(), strict=True)
    others: dict[int, tuple[str, ...]] = {}
    for count, texts in ragged.items():
        records = _records("".join(texts.values()).encode(), delimiter, count)
        others.update(zip(texts, records, strict=False))
    return (others.get(n + 1) or next(regular) for n in range(table.num_rows + len(others)))


def rows(data: bytes, delimiter: str, skipped: int = 0, width: int = 1) -> Iterator[Line]:
    """Yield each row that is not blank, with the number of its line; `width` is the usual."""
    for cells in _records(data, delimiter, width) if data else ():
        if any(row := [cell.strip() for cell in cells]):
            yield skipped + 1, row
        skipped += 1 + "".join(cells).count("\n")
