"""Read the columns that the options ask for, from a text table or a .npy file."""

import io
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastfit._extras import needing
from fastfit.cli.files import refuse_image
from fastfit.cli.output import warn

Array = NDArray[Any]

NPY_MAGIC = b"\x93NUMPY"
EXTRA_COLUMNS = ("weights", "sigma_x", "sigma_y")
# A message lists no more of a wide table's names than this.
MOST_LISTED = 12


class Points(NamedTuple):
    values: dict[str, Array]  # by the library's name for them: x, y, weights and so on
    titles: dict[str, str]  # the file's name for each
    groups: Array | None  # each point's place in `group_names`
    group_names: list[str]


def _listed(names: list[str], indices: Any) -> str:
    shown = [names[i] or str(i + 1) for i in indices]
    return ", ".join(shown[:MOST_LISTED]) + ", ..." * (len(shown) > MOST_LISTED)


def find_column(names: list[str], wanted: str) -> int:
    """Return the index of a column given by its name, in any case, or by its number from 1."""
    wanted = wanted.strip()
    for spelling in (str, str.casefold):
        matches = [i for i, name in enumerate(names) if spelling(name) == spelling(wanted)]
        if len(matches) > 1:
            raise ValueError(f"several columns are named {wanted!r}; give a number instead")
        if matches:
            return matches[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    raise ValueError(f"no column {wanted!r}; the columns are {_listed(names, range(len(names)))}")


def choose_columns(
    names: list[str], numeric: list[int], dated: list[int], options: Namespace
) -> dict[str, int]:
    """Return the index of each coordinate, and whichever other columns the options name."""
    asked = {role: getattr(options, role, None) for role in (*EXTRA_COLUMNS, "group_by")}
    chosen = {role: find_column(names, name) for role, name in asked.items() if name is not None}
    free = [index for index in numeric if index not in chosen.values()]
    axes = "xyz"[: options.dimension]
    needed = "two" if len(axes) == 2 else "three"
    if len(free) == 1 and len(axes) == 2:  # dates are x where only y is a number
        free[:0] = [index for index in dated if index not in chosen.values()]
    if options.columns or {*axes} <= {name.casefold() for name in names}:
        free = [find_column(names, name) for name in options.columns or axes]
    elif len(free) > len(axes):
        raise ValueError(
            f"{len(free)} columns hold numbers ({_listed(names, free)}); "
            f"choose {needed} with --columns"
        )
    elif len(free) < len(axes):
        raise ValueError(
            f"{', '.join(axes[:-1])} and {axes[-1]} need {needed} columns of numbers, but there "
            f"{('are none', 'is one', 'are two')[len(free)]}; check --delimiter and --columns"
        )
    return dict(zip(axes, free, strict=True)) | chosen


def _titles(names: list[str], chosen: dict[str, int]) -> dict[str, str]:
    return {role: names[index] or f"column {index + 1}" for role, index in chosen.items()}


def _from_npy(data: bytes, options: Namespace) -> Points:
    if options.delimiter or options.decimal or options.skip_rows:
        raise ValueError("--delimiter, --decimal and --skip-rows are for text, and this is .npy")
    array = np.load(io.BytesIO(data), allow_pickle=False)
    if array.shape[1:] in ((1, 2), (1, 3)):
        array = array[:, 0]
    if array.ndim != (1 if array.dtype.names else 2):
        raise ValueError(f"the array must have a row for each point, not shape {array.shape}")
    names = list(array.dtype.names or [""] * array.shape[1])
    columns = [array[name] for name in names] if array.dtype.names else array.T
    numeric = [index for index, column in enumerate(columns) if column.dtype.kind in "biuf"]
    dated = [index for index, column in enumerate(columns) if column.dtype.kind in "mM"]
    chosen = choose_columns(names, numeric, dated, options)
    values = {role: columns[index] for role, index in chosen.items()}
    if "group_by" not in values:
        return Points(values, _titles(names, chosen), None, [])
    keys, groups = np.unique(values.pop("group_by"), return_inverse=True)
    return Points(values, _titles(names, chosen), groups, [str(key) for key in keys])


def _from_text(data: bytes, options: Namespace) -> Points:
    with needing("cli"):
        from fastfit.cli.cells import read_cells
        from fastfit.cli.dates import date_columns, read_dates, with_clock
        from fastfit.cli.layout import find_layout

    layout = find_layout(data, options)
    dated = date_columns(layout) if hasattr(options, "date_format") else []
    chosen = choose_columns(layout.names, layout.numeric, dated, options)
    titles = _titles(layout.names, chosen)
    group = chosen.pop("group_by", None)
    has_dates = chosen["x"] in dated or getattr(options, "date_format", None)
    when = with_clock(layout, chosen.pop("x")) if has_dates else []
    numbers, groups, names = read_cells(layout, list(chosen.values()), group, options)
    values = dict(zip(chosen, numbers, strict=True))
    if when:
        values["x"] = read_dates(layout, when, len(values["y"]), options)
        titles["x"] = " and ".join(layout.names[index] or f"column {index + 1}" for index in when)
    return Points(values, titles, groups, names)


def _note_alike_groups(names: list[str]) -> None:
    """Case can matter, as in mW and MW, so such names stay apart."""
    seen: dict[str, str] = {}
    for name in names:
        if (first := seen.setdefault(name.casefold().rstrip("."), name)) != name:
            return warn(f"{first!r} and {name!r} are spelled differently, so they are two groups")


def _note_packed_dates(x: Any) -> None:
    """As numbers, 20240131 and 20240201 are 70 apart, so a slope against them means nothing."""
    if x.dtype.kind not in "iuf" or not len(x) or not 19000101 <= x.min() <= x.max() <= 20991231:
        return
    month, day = np.divmod(x % 10_000, 100)
    if np.isin(month, range(1, 13)).all() and np.isin(day, range(1, 32)).all():
        warn("x looks like dates, but is fitted as numbers; for dates, give --date-format %Y%m%d")


def read_points(options: Namespace) -> Points:
    """Read the file or standard input."""
    if options.file == "-" and sys.stdin.isatty():
        raise ValueError("give a file, or pipe a table to standard input")
    data = sys.stdin.buffer.read() if options.file == "-" else Path(options.file).read_bytes()
    try:
        refuse_image(data)
        points = (_from_npy if data.startswith(NPY_MAGIC) else _from_text)(data, options)
    except (ValueError, EOFError) as error:
        source = "standard input" if options.file == "-" else options.file
        raise ValueError(f"{source}: {error}") from None
    _note_alike_groups(points.group_names)
    if hasattr(options, "date_format"):
        _note_packed_dates(points.values["x"])
    if options.nan_policy == "omit":
        missing = np.count_nonzero(~np.all([*map(np.isfinite, points.values.values())], axis=0))
        if missing:
            warn(f"left out {missing} of {len(points.values['x'])} rows for their missing cells")
    return points
