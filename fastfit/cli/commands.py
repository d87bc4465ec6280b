"""What the commands that fit points do: read, call the library, and write."""

from argparse import Namespace
from typing import Any

import numpy as np

import fastfit
from fastfit._core.data.times import offsets_from
from fastfit.cli.arguments import SHAPES
from fastfit.cli.output import Record, records_of, warn, write_json, write_table
from fastfit.cli.plots import check_plot, save_plot
from fastfit.cli.points import Points, read_points


def _given(options: Namespace, *names: str) -> Record:
    return {name: value for name in names if (value := getattr(options, name, None)) is not None}


def _cloud(*coordinates: Any) -> Any:
    if coordinates[0].dtype.kind in "mM":
        raise ValueError("points in space need three columns of numbers, but the first holds times")
    return np.column_stack(coordinates)


def _solve(options: Namespace, points: Points, **changed: Any) -> Any:
    shape = SHAPES[options.command]
    settings = _given(options, "threshold", "method", "nan_policy", "seed", *shape.options)
    settings |= points.values | changed  # in place of the columns' names
    settings.pop("origin", None)
    if options.find:
        return getattr(fastfit, f"find_{options.command}s")(**settings)
    settings["robust"] = options.robust
    cloud = [_cloud(*map(settings.pop, "xyz"))] if "z" in settings else []
    if shape.default and not (cloud or "sigma_x" in settings):  # those imply a method
        settings.setdefault("method", shape.default)
    if points.groups is not None:
        return getattr(fastfit, f"fit_{options.command}s")(*cloud, **settings, groups=points.groups)
    return getattr(fastfit, f"fit_{options.command}")(*cloud, **settings)


def _from_origin(options: Namespace, x: Any) -> tuple[Any, Record]:
    """Return x less a polynomial's origin, and what to say of x's origin and unit."""
    kind, given = x.dtype.kind, vars(options).get("origin") or ""
    unit = {"x_unit": "seconds"} if kind in "mM" else {}
    if options.command != "polynomial" or (not given and kind != "M"):
        return x, unit | ({"x_origin": "1970-01-01"} if kind == "M" else {})
    if kind == "M":
        origin = np.datetime64(given) if given else np.nanmin(x)
        return x - origin, unit | {"x_origin": np.datetime_as_string(origin, "auto")}
    return offsets_from(float(given), x, kind), unit | {"x_origin": float(given)}


def _write_one(shape: Any, source: Record, as_json: bool) -> None:
    (record,) = records_of(shape, source)
    if shape.inliers is not None:
        outliers = np.flatnonzero(~shape.inliers).tolist()
        record |= {"outliers": outliers} if as_json else {"n": f"{shape.n} of {len(shape.inliers)}"}
    if as_json:
        write_json(record)
    else:
        write_table([record], downwards=True)


def _write_many(shapes: Any, source: Record, names: list[str], as_json: bool) -> None:
    records = records_of(shapes, source)
    if shapes.keys is not None:
        records = [{"group": names[record.pop("key")], **record} for record in records]
    if as_json:
        write_json(records)
    else:
        write_table(records)
    if failed := np.count_nonzero(shapes.status):
        warn(f"{failed} of the {len(shapes)} groups could not be fitted; see their status")
    elif not records:
        warn("nothing was found")


def fit(options: Namespace) -> int:
    """Run ``fastfit line``, or another shape's command."""
    if options.plot:
        check_plot(options.plot, [options.file])
    points = read_points(options)
    axes = "xyz"[: options.dimension]
    x, y, *z = (points.values[axis] for axis in axes)
    offsets, about_x = _from_origin(options, x)
    result = _solve(options, points, x=offsets)
    source = {f"{axis}_column": points.titles[axis] for axis in axes} | about_x
    if options.find or points.groups is not None:
        _write_many(result, source, points.group_names, options.json)
    else:
        _write_one(result, source, options.json)
    if options.plot:
        labels = {f"{axis}label": points.titles[axis] for axis in axes}
        drawn = result if offsets is x else _solve(options, points)
        given = [_cloud(x, y, *z)] if z else [x, y]
        save_plot(options.plot, labels, points.group_names, drawn, *given, groups=points.groups)
    return int(points.groups is not None and bool(result.status.all()))
