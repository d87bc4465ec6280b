"""Cut the text of a table into cells, with Arrow."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

Row = list[str]
Line = tuple[int, Row]

SPACE, NEWLINE = b" \n"
# Arrow needs each row to fit in a block, and counts a block's bytes in 32 bits.
LARGEST_BLOCK = 1 << 30
# Rows become Python objects this many at a time, which bounds the memory.
BATCH_ROWS = 4096


def _single_spaced(data: bytes) -> bytes:
    """Leave one space between aligned columns, and none at the ends of lines."""
    text = np.frombuffer(data.replace(b"\t", b" "), np.uint8)
    is_spare = text == SPACE
    is_spare[1:] &= text[:-1] <= SPACE  # after a space or the end of a line
    text = text[~is_spare]
    is_spare = text == SPACE
    is_spare[:-1] &= text[1:] == NEWLINE
    return bytes(text[~is_spare].data)


class Dialect(NamedTuple):
    delimiter: str  # a space stands for any run of spaces and tabs
    quote: str

    def tidied(self, data: bytes) -> bytes:
        """Drop the padding that Arrow would take for cells, or for part of a quoted one."""
        if self.delimiter == " ":
            return _single_spaced(data)
        delimiter, quote = (re.escape(each).encode() for each in self)
        mark = self.quote.encode()
        quoted = data[max(data.find(mark) - 1, 0) : data.rfind(mark) + 2]
        if b" " + mark in quoted or mark + b" " in quoted:
            data = re.sub(rb"(?m)(^|%b) +(?=%b)" % (delimiter, quote), rb"\1", data)
            data = re.sub(rb"(?m)(%b) +(?=%b|$)" % (quote, delimiter), rb"\1", data)
        return data

    def check_quotes(self, data: bytes, skipped: int) -> None:
        """Arrow reads "1"2 as 12, and lets an unclosed mark swallow the rows after it."""
        parts = {b"d": re.escape(self.delimiter).encode(), b"q": self.quote.encode()}
        quoted = rb"(?<![^%(d)b\n])%(q)b(?:[^%(q)b]++|%(q)b%(q)b)*+%(q)b(?![^%(d)b\n])"
        within_cell = rb"(?<=[^%(d)b\n])%(q)b"  # as for inches
        pattern = rb"(?:[^%(q)b]*+(?:" + quoted + b"|" + within_cell + b"))*+"
        sound = re.match(pattern % parts, data) if parts[b"q"] in data else None
        if sound and (place := data.find(parts[b"q"], sound.end())) >= 0:
            line = skipped + data.count(b"\n", 0, place) + 1
            raise ValueError(f"line {line}: a quotation mark is out of place")

    def parse(self, data: bytes, width: int, types: Any, ragged: Any = None, **options: Any) -> Any:
        """Return the columns in `types`. `ragged` takes rows of other widths, by their numbers."""
        names, in_order = list(map(str, range(width))), ragged is not None
        block = min(len(data) + 1, LARGEST_BLOCK) if in_order else None
        return csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(use_threads=not in_order, block_size=block, column_names=names),
            csv.ParseOptions(
                delimiter=self.delimiter,
                quote_char=self.quote,
                newlines_in_values=self.quote.encode() in data,
                ignore_empty_lines=not in_order,
                invalid_row_handler=ragged,
            ),
            csv.ConvertOptions(
                column_types={names[index]: kind for index, kind in types.items()},
                include_columns=[names[index] for index in types],
                **options,
            ),
        )

    def _records(self, data: bytes, width: int) -> Iterator[Row]:
        """Yield every row. Arrow takes one width at a time, so it reads the others afterwards."""
        ragged: dict[int, dict[int, str]] = defaultdict(dict)

        def set_aside(row: Any) -> str:
            ragged[row.actual_columns][row.number] = row.text
            return "skip"

        table = self.parse(data, width, dict.fromkeys(range(width), pa.string()), set_aside)
        others: dict[int, Row] = {}
        for count, texts in ragged.items():
            text = "".join(f"{line}\n" for line in texts.values()).encode()
            others.update(zip(texts, self._records(text, count), strict=False))
        regular = (
            list(row)
            for batch in table.to_batches(BATCH_ROWS)
            for row in zip(*(column.to_pylist() for column in batch.columns), strict=True)
        )
        for number in range(1, table.num_rows + len(others) + 1):
            yield others[number] if number in others else next(regular)

    def rows(self, data: bytes, skipped: int = 0, width: int = 1) -> Iterator[Line]:
        """Yield each row that is not blank, with the number of its line; `width` is the usual."""
        line = skipped + 1
        for cells in self._records(data, width) if data else ():
            if any(row := [cell.strip() for cell in cells]):
                yield line, row
            line += 1 + "".join(cells).count("\n")
