"""Work out how a text table is laid out: its delimiter, its header, and where its data starts.

The delimiter and the columns are judged on the last lines, which no title can mislead.
"""

import io
import re
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from fastfit._extras import needing
from fastfit.cli.output import warn
from fastfit.cli.parser import Line, Row, check_quotes, rows, tidied

DELIMITERS = ",;\t| "
SAMPLE_LINES, SAMPLE_BYTES = 50, 1 << 18
NUMBER = re.compile(
    r"""[-+\u2212]? (?:
        (?: [1-9]\d{0,2} (?P<thousands> [.,'\s]) \d{3} (?: (?P=thousands) \d{3})* )
        (?: (?!(?P=thousands)) (?P<mark> [.,]) \d+ )?
        | (?: \d+ (?: [.,] \d* )? | [.,] \d+ ) (?: e [-+\u2212]? \d+ )?
        | nan | inf | infinity
    )""",
    re.IGNORECASE | re.VERBOSE,
)
# Labels of summary rows. "SD" and "Max" are left out, for they can be a state and a name.
SUMMARY = re.compile(
    r"((grand|overall|sub)[ -]?)?(totals?|totale|sum|summe|gesamt|mean|average|avg|median"
    r"|mittelwert|moyenne|promedio) ?(\(.*\))? ?:?",
    re.IGNORECASE,
)
MISSING = frozenset(["", "na", "n/a", "#n/a", "null", "none"])
# Not any "#": a spreadsheet's "#DIV/0!" is a bad cell.
COMMENT = re.compile(r"#(\s|[-+.#\d]|$)")
# Matches a row such as "1,5 2,5", whose commas may be decimal marks.
SPLIT_DECIMALS = re.compile(r"^[^,\n]*\d,\d+ (.* )?[-+]?\d+,\d", re.M)


class Layout(NamedTuple):
    body: bytes  # UTF-8, from the first row of data to the last
    delimiter: str
    names: list[str]  # of every column; empty where there is none
    numeric: list[int]  # the columns that hold mostly numbers
    least_width: int  # a row may leave out trailing cells that are mostly empty
    skip: int  # lines before the body
    last: list[Row]

    def rows(self) -> Iterator[Line]:
        return rows(self.body, self.delimiter, self.skip, len(self.names))


def is_comment(row: Row, numeric: list[int]) -> bool:
    """In a column of text, "#1" is a name."""
    return COMMENT.match(row[0]) is not None and (0 in numeric or row[0][1:2] in ("", " "))


def _numbers(row: Row, indices: Iterable[int]) -> list[bool]:
    """Say of each of these cells that is not missing whether it is a number."""
    cells = [cell for index in indices for cell in row[index : index + 1]]
    return [bool(NUMBER.fullmatch(cell)) for cell in cells if cell.casefold() not in MISSING]


def _filled_width(row: Row) -> int:
    return max((index + 1 for index, cell in enumerate(row) if cell), default=0)


def _commonest(values: list[int]) -> int:
    return max(values, key=lambda value: (values.count(value), value))


def _last_lines(data: bytes) -> list[str]:
    lines = data[data.rfind(b"\n", 0, -SAMPLE_BYTES) + 1 :].decode().split("\n")
    lines = [line for line in lines if line.strip(f'{DELIMITERS}"') and not line.startswith("# ")]
    return lines[len(lines) // 2 :][-SAMPLE_LINES:]


def _detect_delimiter(lines: list[str]) -> str:
    sample = "".join(re.sub(" +", " ", line.strip(" ")) + "\n" for line in lines)
    present = [each for each in DELIMITERS if each in sample]
    if len(present) < 2:  # nothing to choose, and CleverCSV is slow to import
        return "".join(present) or ","
    if " " in present and all(NUMBER.fullmatch(w) and w == w.strip(",") for w in sample.split()):
        return " "  # CleverCSV would cut "1,5 2,5" at the commas
    with needing("cli"):
        from clevercsv import Detector

    found = getattr(Detector().detect(sample, delimiters=present), "delimiter", "")
    if not found or (found == "," and SPLIT_DECIMALS.search(sample)):
        raise ValueError(f"the delimiter could be any of {present}; give --delimiter")
    return found


def _is_data(row: Row, numeric: list[int], widths: range) -> bool:
    """A row is data, however faulty, if it has the usual width and a number where others do."""
    if is_comment(row, numeric) or row == ["", *map(str, range(len(row) - 1))]:  # pandas's header
        return False
    numbers = _numbers(row, numeric)
    if len(row) >= widths.start and _filled_width(row) < widths.stop:
        return any(numbers) or (not numbers and any(row[i] for i in numeric if i < len(row)))
    return all(_numbers(row, range(len(row)))) or (len(numbers) > 1 and all(numbers))


def _read_head(
    head: Iterator[Line], numeric: list[int], widths: range, wanted: set[str]
) -> tuple[Row, int]:
    """Return the columns' names, and the line on which the data starts."""
    text, headers, starts = [], {}, []  # "Run 7" is a title above a header, and else a faulty row
    for line, row in head:
        if _is_data(row, numeric, widths):
            starts.append(line)
            if all(_numbers(row, numeric)):
                break
            continue
        text += [] if is_comment(row, numeric) else [line]
        names = row[1:] if row[0] == "#" else [row[0].removeprefix("# "), *row[1:]]  # as NumPy's
        named = [index for index in numeric if any(names[index : index + 1])]
        if _filled_width(names) < widths.stop and len(named) >= min(len(numeric), 2):
            headers[line] = names
    if not starts:
        raise ValueError("there are no rows of numbers after the skipped lines")
    ranks = [(len(wanted & {*map(str.casefold, row)}), line) for line, row in headers.items()]
    header = max((rank for rank in ranks if rank[1] < max(starts)), default=(0, 0))[1]
    start = min(line for line in starts if line > header)
    # Other text above a header is a title. These rows might have been meant as data.
    doubtful = {*(line for line in text if line > header), *headers, *starts} - {header}
    if skipped := sorted(line for line in doubtful if line < start):
        more = f" and {len(skipped) - 1} more" if len(skipped) > 1 else ""
        warn(f"skipped line {skipped[0]}{more}, as text above the data")
    return headers.get(header, []), start


def find_layout(raw: bytes, options: Namespace) -> Layout:
    """Look at the first and last lines of a table."""
    text = io.TextIOWrapper(io.BytesIO(raw), options.encoding, "backslashreplace").read()
    data = text.encode().split(b"\n", skip := options.skip_rows or 0)[-1]
    lines = _last_lines(data)
    delimiter = options.delimiter or _detect_delimiter(lines)
    # The sample may start inside a quoted cell, so none may run on to another line.
    closed = "".join(line + '"' * (line.count('"') % 2) + "\n" for line in lines).encode()
    sample = [row for _, row in rows(tidied(closed, delimiter), delimiter)] or [[""]]
    least, width = (_commonest([*map(size, sample)]) for size in (_filled_width, len))
    shares = ([n for row in sample for n in _numbers(row, [index])] for index in range(width))
    numeric = [index for index, given in enumerate(shares) if 2 * sum(given) >= len(given) > 0]
    if not (points := [row for row in sample if any(_numbers(row, numeric))]):
        raise ValueError("it is empty or has no rows of numbers; check --delimiter and --encoding")
    for label, count in Counter(filter(SUMMARY.fullmatch, chain(*map(set, points)))).items():
        if count == 1 or label.casefold().startswith("sub"):  # one that repeats is a category
            raise ValueError(f"the row {label!r} looks like a summary and not a point; remove it")
    data = tidied(data, delimiter)
    wanted = {name.casefold() for name in (*(options.columns or "xy"), options.group_by) if name}
    head = rows(data[: data.find(b"\n", SAMPLE_BYTES) + 1 or None], delimiter, skip, width)
    names, start = _read_head(head, numeric, range(least, width + 1), wanted)
    end = data.find(b"\n", len(data.rstrip(f"{delimiter} \n".encode()))) + 1  # of the filled rows
    body = data[: end or None].split(b"\n", start - 1 - skip)[-1]
    check_quotes(body, delimiter, start - 1)
    names = (names + [""] * width)[:width]
    return Layout(body, delimiter, names, numeric, least, start - 1, sample)
