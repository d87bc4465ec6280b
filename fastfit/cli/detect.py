"""``fastfit detect``: find the shapes in images, and report them."""

import csv
import os
import re
import sys
from argparse import Namespace
from collections.abc import Iterable
from typing import Any

import numpy as np

import fastfit
from fastfit._extras import needing
from fastfit.cli.arguments import DETECTOR_OPTIONS
from fastfit.cli.files import images_in
from fastfit.cli.output import Record, explain, printable, records_of, warn, write_json, write_table
from fastfit.cli.plots import PlotNames, check_plot, save_plot

# The columns of the table of text. JSON and CSV have every field.
SHOWN = {
    "circle": ("center_x", "center_y", "radius", "coverage", "score"),
    "ellipse": ("center_x", "center_y", "axes_major", "axes_minor", "angle", "coverage", "score"),
    "line": ("start_x", "start_y", "end_x", "end_y", "contrast", "score"),
}


def _shapes_in(pixels: Any, options: Namespace) -> Any:
    settings = {name: getattr(options, name) for name in DETECTOR_OPTIONS[options.shape]}
    settings = {name: value for name, value in settings.items() if value is not None}
    return getattr(fastfit, f"detect_{options.shape}s")(pixels, **settings)[: options.max_shapes]


def _with_progress(paths: list[str]) -> Iterable[str]:
    if len(paths) < 2 or not sys.stderr.isatty():
        return paths
    with needing("cli"):
        from tqdm import tqdm

    return tqdm(paths, unit="image", leave=False)  # type: ignore[no-any-return]


def _detect_all(options: Namespace, paths: list[str], reports: list[Record]) -> None:
    from fastfit.cli.images import read_pages

    plots = PlotNames(options.plot) if options.plot else None
    if plots:
        check_plot(plots.only or f"{plots.prefix}*{plots.suffix}", paths)
    for path in _with_progress(paths):
        try:
            for name, pixels in read_pages(path):
                shapes = _shapes_in(pixels, options)
                reports.append({"image": name, f"{options.shape}s": records_of(shapes, {})})
                if plots:
                    target = ([name] == options.images and plots.only) or plots.next(path, name)
                    check_plot(target, paths if os.path.exists(target) else ())
                    save_plot(target, {"title": name}, [], shapes, image=pixels)
        except (OSError, ValueError, TypeError) as error:
            reports.append({"image": path, "error": explain(error).removeprefix(f"{path}: ")})


def _as_text(name: str) -> str:
    """Spell a path so that a spreadsheet takes it for no formula, number or date."""
    is_plain = re.match(r"[\w./\\].*\.[a-z]{3}", name, re.IGNORECASE) or os.path.isabs(name)
    return printable(name if is_plain else f"./{name}")


def _write_csv(rows: list[tuple[str, int, Record]], names: list[str]) -> None:
    writer = csv.writer(sys.stdout, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(["image", "number", *names])
    writer.writerows([_as_text(image), row, *map(shape.get, names)] for image, row, shape in rows)


def _write(reports: list[Record], options: Namespace, names: list[str]) -> None:
    plural = f"{options.shape}s"
    rows = [
        (report["image"], row, shape)
        for report in reports
        for row, shape in enumerate(report.get(plural, ()))
    ]
    if options.json:
        write_json(reports)
    elif options.csv:
        _write_csv(rows, names)
    else:
        write_table([
            {"image": image, "number": row}
            | {name: round(shape[name], 3) for name in SHOWN[options.shape]}
            for image, row, shape in rows
        ])  # fmt: skip
    for report in reports:
        if "error" in report:
            warn(f"error: {report['image']}: {report['error']}")
        elif not (report[plural] or options.json):
            warn(f"{report['image']}: no {plural}")


def detect(options: Namespace) -> int:
    """Run the command, and return its exit status."""
    nothing = _shapes_in(np.zeros((8, 8)), options)  # a bad option is not each image's fault
    reports: list[Record] = []
    try:
        _detect_all(options, images_in(options.images), reports)
    finally:  # after Ctrl-C too, the finished images' results are written
        if reports:
            _write(reports, options, [name for name in nothing.to_dict() if name != "status"])
    return int(any("error" in report for report in reports))
