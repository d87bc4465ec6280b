"""Work out how a text table is laid out: its dialect, its header, and where its data starts.

The dialect and the columns are judged on the last lines, which no title can mislead.
"""

import re
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from fastfit._extras import needing
from fastfit.cli.output import warn
from fastfit.cli.parser import Dialect, Line, Row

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
# Such rows come with others, as SD and Max, but those can also be a state and a name.
SUMMARY = re.compile(
    r"((grand|overall|sub)[ -]?)?(totals?|totale|sum|summe|gesamt|mean|average|avg|median"
    r"|mittelwert|moyenne|promedio) ?(\(.*\))? ?:?",
    re.IGNORECASE,
)
MISSING = frozenset(["", "na", "n/a", "#n/a", "null", "none"])
# Not any "#": a spreadsheet's "#DIV/0!" is a bad cell.
COMMENT = re.compile(r"#(\s|[-+.#\d]|$)")
# What is left between the commas of "1,5 2,5".
SPLIT_DECIMALS = re.compile(r"^[^,\n]*\d,\d+ (.* )?[-+]?\d+,\d", re.M)


class Layout(NamedTuple):
    body: bytes  # UTF-8, from the first row of data to the last
    dialect: Dialect
    names: list[str]  # of every column; empty where there is none
    numeric: list[int]  # the columns that hold mostly numbers
    least_width: int  # a row may leave out trailing cells that are mostly empty
    skip: int  # lines before the body
    sample: list[Row]  # the last rows

    def rows(self) -> Iterator[Line]:
        return self.dialect.rows(self.body, self.skip, len(self.names))


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def is_comment(row: Row, numeric: list[int]) -> bool:
    """In a column of text, "#1" is a name."""
    return COMMENT.match(row[0]) is not None and (0 in numeric or row[0][1:2] in ("", " "))


def _cells_at(row: Row, indices: list[int]) -> Row:
    return [row[index] for index in indices if index < len(row)]


def _has_text(cells: Row) -> bool:
    return not all(is_number(cell) or cell.casefold() in MISSING for cell in cells)


def _filled_width(row: Row) -> int:
    return max((index + 1 for index, cell in enumerate(row) if cell), default=0)


def _commonest(values: Iterator[int]) -> int:
    return max((counts := Counter(values)), key=lambda value: (counts[value], value), default=0)


def _after(data: bytes, lines: int) -> int:
    """Return where the text after so many lines starts."""
    return max((end.end() for end in islice(re.finditer(b"\n", data), lines)), default=0)


def _end_of_rows(data: bytes, delimiter: str) -> int:
    """Return where the empty rows start that spreadsheets leave at the end."""
    tail = data[-SAMPLE_BYTES:]
    blank = len(tail) - len(tail.rstrip(f"{delimiter} \n".encode()))
    return data.find(b"\n", len(data) - blank) + 1 or len(data)


def _last_lines(data: bytes) -> list[str]:
    start = data.rfind(b"\n", 0, max(len(data) - SAMPLE_BYTES, 0)) + 1
    lines = data[start:].decode().split("\n")
    filled = (line for line in reversed(lines) if line.strip(f'{DELIMITERS}"'))
    last = list(islice((line for line in filled if not line.startswith("# ")), 2 * SAMPLE_LINES))
    return last[: (len(last) + 1) // 2][::-1]


def _detect_dialect(lines: list[str], delimiter: str | None) -> Dialect:
    sample = "\n".join(re.sub(" +", " ", line.strip(" ")) for line in lines) + "\n"
    present = [each for each in DELIMITERS if each in sample]
    if delimiter or len(present) < 2:  # nothing to choose, and CleverCSV is slow to import
        return Dialect(delimiter or "".join(present) or ",", '"')
    if " " in present and all(
        is_number(word) and word == word.strip(",") for word in sample.split()
    ):
        return Dialect(" ", '"')  # CleverCSV would cut "1,5 2,5" at the commas
    with needing("cli"):
        from clevercsv import Detector

    found = Detector().detect(sample, delimiters=present)
    if not (found and found.delimiter) or (
        found.delimiter == "," and SPLIT_DECIMALS.search(sample)
    ):
        raise ValueError(f"the delimiter could be any of {present}; give --delimiter")
    return Dialect(found.delimiter, "'" if found.quotechar == "'" else '"')


def _numeric_columns(sample: list[Row], width: int) -> list[int]:
    numeric = []
    for index in range(width):
        cells = [cell for row in sample for cell in row[index : index + 1]]
        given = [is_number(cell) for cell in cells if cell.casefold() not in MISSING]
        if given and 2 * sum(given) >= len(given):
            numeric.append(index)
    return numeric


def _uncommented(row: Row) -> Row:
    """NumPy and gnuplot put a "#" before the names."""
    return row[1:] if row[0] == "#" and len(row) > 1 else [row[0].removeprefix("# "), *row[1:]]


def _is_data(row: Row, numeric: list[int], widths: range) -> bool:
    """A row as wide as the rest with a number where they have one is data, however faulty."""
    if is_comment(row, numeric) or row == ["", *map(str, range(len(row) - 1))]:  # pandas's names
        return False
    cells = _cells_at(row, numeric)
    if len(row) >= widths.start and _filled_width(row) < widths.stop:
        return any(map(is_number, cells)) or (any(cells) and not _has_text(cells))
    return not _has_text(row) or (len(cells) > 1 and all(map(is_number, cells)))


def _find_header(head: list[Line], numeric: list[int], width: int, wanted: set[str]) -> list[Line]:
    """Return the rows that could name the numeric columns, the likeliest last."""
    candidates = [
        (line, names)
        for line, names in ((line, _uncommented(row)) for line, row in head)
        if _filled_width(names) <= width
        and sum(map(bool, _cells_at(names, numeric))) >= min(len(numeric), 2)
    ]
    return sorted(candidates, key=lambda each: len(wanted & set(map(str.casefold, each[1]))))


def _read_head(
    rows: Iterator[Line], numeric: list[int], widths: range, wanted: set[str]
) -> tuple[Row, int]:
    """Return the columns' names, and the line on which the data starts."""
    text: list[Line] = []
    starts = []  # such as "Run 7": a title if a header follows, and otherwise a faulty row
    for line, row in rows:
        if not _is_data(row, numeric, widths):
            text.append((line, row))
            continue
        starts.append(line)
        if not _has_text(_cells_at(row, numeric)):
            break
    if not starts:
        raise ValueError("there are no rows of numbers after the skipped lines")
    candidates = _find_header(text, numeric, widths.stop - 1, wanted)
    header, names = candidates[-1] if candidates and candidates[-1][0] < max(starts) else (0, [])
    start = min(line for line in starts if line > header)
    # Other text above a header is a title. These rows might have been meant as data.
    doubtful = {line for line, row in text if line > header and not is_comment(row, numeric)}
    doubtful |= {line for line, _ in candidates[:-1]} | set(starts)
    if skipped := sorted(line for line in doubtful if line < start):
        more = f" and {len(skipped) - 1} more" if len(skipped) > 1 else ""
        warn(f"skipped line {skipped[0]}{more}, as text above the data")
    return names, start


def _refuse_summaries(sample: list[Row], numeric: list[int]) -> None:
    """A label that repeats, as in a column of statistics, is data."""
    rows = (row for row in sample if any(map(is_number, _cells_at(row, numeric))))
    labels = Counter(cell for row in rows for cell in set(row) if SUMMARY.fullmatch(cell))
    for label, count in labels.items():
        if count == 1 or label.casefold().startswith("sub"):
            raise ValueError(f"the row {label!r} looks like a summary and not a point; remove it")


def find_layout(raw: bytes, options: Namespace) -> Layout:
    """Look at the first and last lines of a table."""
    data = raw
    if options.encoding != "utf-8" or not raw.isascii():  # which spares two copies
        data = raw.decode(options.encoding, "backslashreplace").removeprefix("\ufeff").encode()
    if b"\0" in data:
        raise ValueError("this is not UTF-8 text; save it as CSV, or give --encoding (utf-16?)")
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    skip = options.skip_rows or 0
    data = data[_after(data + b"\n", skip) :] if skip else data
    lines = _last_lines(data)
    if not lines:
        raise ValueError("the table is empty")
    dialect = _detect_dialect(lines, options.delimiter)
    data = dialect.tidied(data)
    # The sample may start inside a quoted cell, so none may run on to another line.
    closed = [line + dialect.quote * (line.count(dialect.quote) % 2) for line in lines]
    sample = [row for _, row in dialect.rows(dialect.tidied("\n".join([*closed, ""]).encode()))]
    widths = range(_commonest(map(_filled_width, sample)), _commonest(map(len, sample)) + 1)
    width = widths.stop - 1
    numeric = _numeric_columns(sample, width)
    if not any(_is_data(row, numeric, widths) for row in sample):
        raise ValueError("it ends in no rows of numbers; is it empty, or is --delimiter needed?")
    _refuse_summaries(sample, numeric)
    wanted = {name.casefold() for name in (*(options.columns or "xy"), options.group_by) if name}
    head = data[: data.find(b"\n", SAMPLE_BYTES) + 1 or None]
    names, start = _read_head(dialect.rows(head, skip, width), numeric, widths, wanted)
    body = data[_after(data, start - 1 - skip) : _end_of_rows(data, dialect.delimiter)]
    dialect.check_quotes(body, start - 1)
    names = (names + [""] * width)[:width]
    return Layout(body, dialect, names, numeric, widths.start, start - 1, sample)
