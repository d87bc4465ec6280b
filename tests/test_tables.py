"""Batches from cubes and from tables."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from pytest import approx

import fastfit as ff


@pytest.mark.parametrize("axis", [0, 1, 2, -1, -3])
def test_axis(rng, axis):
    x, cube, weights = np.arange(9.0), rng.normal(size=(9, 9, 9)), rng.uniform(1, 2, (9, 9))
    cube = np.ma.masked_greater(cube, 2)
    last, spread = (
        np.moveaxis(each, axis, -1) for each in (cube, np.broadcast_to(weights, cube.shape))
    )
    options = {"robust": True, "threshold": 1.0}
    lines = ff.fit_lines(x, cube, axis=axis, weights=weights, **options)
    wanted = ff.fit_lines(x, last, axis=-1, weights=spread, **options)
    assert lines.slope == approx(wanted.slope)
    assert np.array_equal(
        np.moveaxis(pickle.loads(pickle.dumps(lines)).inliers, axis, -1), wanted.inliers
    )
    assert np.array_equal(lines[2, 3].inliers, wanted[2, 3].inliers)
    rests = np.moveaxis(lines.residuals(x, cube, axis=axis), axis, -1)
    assert rests == approx(wanted.residuals(x, last, axis=-1), nan_ok=True)


@pytest.mark.parametrize("fit", [ff.fit_lines, ff.fit_circles, ff.fit_ellipses])
def test_axis_of_an_array_of_points(rng, fit):
    turns = rng.uniform(0, 6, (12, 3, 1))
    points = np.concatenate([3 * np.cos(turns), np.sin(turns)], axis=-1)
    wanted = np.asarray(fit(points.swapaxes(0, 1)))
    assert np.asarray(fit(points, axis=0)) == approx(wanted)
    assert np.asarray(fit(points, axis=-3)) == approx(wanted)
    with pytest.raises(ValueError, match="out of range"):
        fit(points, axis=2)


def test_a_cube_is_never_fitted_along_a_guessed_axis(rng):
    x, cube = np.arange(6.0), rng.normal(size=(6, 4, 6))
    with pytest.raises(ValueError, match="axis=0 or axis=-1"):
        ff.fit_lines(x, cube)
    wanted = ff.fit_lines(x, cube, axis=0).slope
    named = xr.DataArray(cube, {"time": x}, ("time", "lat", "lon"))
    assert ff.fit_lines(named.time, named).slope == approx(wanted)
    assert ff.fit_lines(x, named, axis="time").slope == approx(wanted)
    assert ff.fit_polynomials(named.time, named, 1).coefficients[..., 1] == approx(wanted)
    frame = pd.DataFrame(cube[..., 0])
    assert ff.fit_lines(frame.index, frame).slope == approx(wanted[:, 0])
    with pytest.raises(ValueError, match="cannot go with groups"):
        ff.fit_lines(x, x, axis=0, groups=x)


@pytest.fixture
def frame(rng):
    columns = {"site": rng.choice(["oak", "ash"], 90), "n": rng.integers(2001, 2004, 90)}
    return pd.DataFrame(columns | {"x": rng.normal(size=90), "y": rng.normal(size=90)})


@pytest.mark.parametrize(
    "labels",
    [
        lambda frame: frame[["site", "n"]],
        lambda frame: pl.from_pandas(frame[["site", "n"]]),
        lambda frame: [frame.site, frame.n],
        lambda frame: {"site": list(frame.site), "n": frame.n.to_numpy()},
    ],
)
def test_groups_from_several_columns(frame, labels):
    lines = pickle.loads(pickle.dumps(ff.fit_lines(frame.x, frame.y, groups=labels(frame))))
    parts = dict(iter(frame.groupby(["site", "n"])))
    assert lines.keys.tolist() == list(parts)
    assert list(pd.DataFrame(lines.to_dict()).columns[:3]) == ["site", "key_n", "slope"]
    rests = lines.residuals(frame.x, frame.y, groups=labels(frame))
    for key, part in parts.items():
        slope, intercept = np.polyfit(part.x, part.y, 1)
        assert lines.by_key(key).slope == approx(slope)
        assert rests[part.index] == approx((part.y - slope * part.x - intercept).to_numpy())
    with pytest.raises(KeyError, match="elm"):
        lines.by_key(("elm", 2001))


def test_a_gap_in_any_column_of_labels(frame):
    frame.loc[3, "site"] = None
    with pytest.raises(ValueError, match="missing label at index 3"):
        ff.fit_lines(frame.x, frame.y, groups=frame[["n", "site"]])
    lines = ff.fit_lines(frame.x, frame.y, groups=frame[["n", "site"]], nan_policy="omit")
    assert lines.n.sum() == 89
    assert np.isnan(lines.residuals(frame.x, frame.y, groups=frame[["n", "site"]])).nonzero()[
        0
    ] == [3]


def test_residuals_of_grouped_points_from_a_selection(frame):
    points = frame[["x", "y"]].to_numpy()
    circles = ff.fit_circles(points, groups=frame.n)
    assert circles.by_key(2003) == circles[2]
    rests = circles[1:].residuals(points, groups=frame.n)
    assert np.array_equal(np.isnan(rests), frame.n == 2001)
    assert rests[frame.n == 2003] == approx(circles[2].residuals(points[frame.n == 2003]))
    halves = ff.fit_circles(points, offsets=[0, 40, 90])
    assert halves.residuals(points, offsets=[0, 40, 90])[40:] == approx(
        halves[1].residuals(points[40:])
    )


def test_a_date_as_a_key():
    days = np.repeat(np.array(["2024-01-01", "2024-01-02"], "M8[ns]"), 2)
    lines = ff.fit_lines([0, 1, 0, 1], [0, 1, 0, 2], groups=days)
    assert lines.by_key("2024-01-02").slope == lines.by_key(pd.Timestamp(days[3])).slope == 2
