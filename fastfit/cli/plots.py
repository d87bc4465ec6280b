"""Name, check and save the pictures that ``--plot`` asks for."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import fastfit
from fastfit._extras import needing
from fastfit.cli.output import Record, printable


class PlotNames:
    """Names each image's plot after it, in a folder or after a pattern's stem."""

    def __init__(self, pattern: str) -> None:
        stem, self.suffix = os.path.splitext(pattern)
        self.prefix = f"{stem}-"
        self.only: str | None = pattern  # the name for a single image
        if os.path.isdir(pattern) or pattern.endswith(("/", os.sep)):
            self.prefix, self.suffix, self.only = os.path.join(pattern, ""), ".png", None
        self.taken: set[str] = set()

    def next(self, path: str, name: str) -> str:
        """`name` is the path, followed by the page's number if the file is a stack."""
        page = name.removeprefix(path).strip("[]")
        stem = ("stdin" if path == "-" else Path(path).stem) + (f"-{page}" if page else "")
        unique, copies = stem, 1
        while unique.casefold() in self.taken:
            copies += 1
            unique = f"{stem}~{copies}"
        self.taken.add(unique.casefold())
        return f"{self.prefix}{unique}{self.suffix}"


def check_plot(path: str, inputs: Iterable[str]) -> None:
    """Refuse before the work what would fail, or do harm, after it."""
    with needing("plot"):
        from matplotlib.backend_bases import FigureCanvasBase

    if os.path.splitext(path)[1][1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise ValueError(
            f"--plot {path}: the name must end in a format, such as .png or .pdf; "
            "or, for detect, be a folder that exists"
        )
    if not os.path.isdir(os.path.dirname(path) or "."):
        raise ValueError(f"--plot {path}: there is no such folder")
    if os.path.exists(path) and any(
        os.path.exists(p) and os.path.samefile(p, path) for p in inputs
    ):
        raise ValueError(f"--plot {path} would overwrite an input")


def save_plot(
    path: str, labels: Record, group_names: list[str], *arguments: Any, **options: Any
) -> None:
    """Draw as `fastfit.plot` does; `labels` are for the axes, such as ``xlabel``."""
    from matplotlib.figure import Figure

    from fastfit._drawing import add_axes

    figure = Figure((7, 5.5), dpi=130, layout="constrained")
    ax = fastfit.plot(*arguments, **options, ax=add_axes(figure, arguments[0]))
    for name, text in labels.items():
        getattr(ax, f"set_{name}")(printable(text), parse_math=False)
    for entry in legend.get_texts() if (legend := ax.get_legend()) and group_names else ():
        if entry.get_text().isdecimal():  # groups were fitted by their numbers
            entry.set_text(printable(group_names[int(entry.get_text())]))
    figure.savefig(path)
