"""Batches against single calls, in every layout."""

import pickle
from functools import partial

import clouds
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import linregress

import fastfit as ff

SINGLE = {ff.fit_lines: ff.fit_line, ff.fit_circles: ff.fit_circle}
PER_POINT = ("weights", "sigma_x", "sigma_y", "correlation")
# An option given as EACH gets a random value for each point.
EACH = object()
CALLS = [
    (ff.fit_lines, {}),
    (ff.fit_lines, {"method": "ols", "weights": EACH}),
    (ff.fit_lines, {"through": (1, 2)}),
    (ff.fit_lines, {"sigma_y": EACH}),
    (ff.fit_lines, {"sigma_x": 1, "sigma_y": 2}),
    (ff.fit_lines, {"sigma_x": EACH, "sigma_y": EACH, "correlation": 0.3}),
    (ff.fit_lines, {"robust": True, "seed": 5}),
    (ff.fit_lines, {"robust": True, "threshold": 2, "method": "ols", "weights": EACH}),
    *[(ff.fit_circles, {"method": name}) for name in ("geometric", "hyper", "taubin", "kasa")],
    (ff.fit_circles, {"method": "pratt", "weights": EACH}),
    (ff.fit_circles, {"radius": 30, "weights": EACH}),
    (ff.fit_circles, {"robust": True}),
    (ff.fit_circles, {"robust": True, "radius": (10, 30), "threshold": 1.5}),
]
SIZES = st.lists(st.integers(0, 45) | st.sampled_from([500, 1024, 1500]), max_size=20)


def ragged(rng, sizes):
    parts = [clouds.circle_scene(rng, size, 0.2, degrees=100)[0] for size in sizes]
    return np.concatenate([np.empty((0, 2)), *parts]), np.cumsum([0, *sizes])


def assert_rows_equal_single_calls(fit, shapes, points, members, options):
    assert len(shapes) == len(members)
    for row, chosen in enumerate(members):
        own = {k: v[chosen] if k in PER_POINT and np.ndim(v) else v for k, v in options.items()}
        try:
            single = SINGLE[fit](points[chosen], **own)
        except (ff.DegenerateError, ff.ConvergenceError):
            assert shapes.status[row] != ff.Status.OK
            assert np.isnan(np.asarray(shapes)[row]).all()
        else:
            assert shapes.status[row] == ff.Status.OK
            if fit is not ff.fit_lines or own.keys() - {"method", "nan_policy"}:
                assert shapes[row] == single  # every bit, and the inliers
            else:  # plain lines take shortcuts, which round differently
                assert shapes[row].to_dict() == approx(single.to_dict(), 1e-11, 1e-11, nan_ok=True)
            if single.inliers is not None:
                assert np.array_equal(shapes.inliers[chosen], single.inliers)


@pytest.mark.parametrize("layout", ["offsets", "groups"])
@given(st.integers(0, 2**32), SIZES, st.sampled_from(CALLS), st.sampled_from("dfh"), st.booleans())
def test_each_row_equals_the_single_call(layout, seed, sizes, call, dtype, with_gaps):
    rng = np.random.default_rng(seed)
    points, offsets = ragged(rng, sizes)
    points, (fit, options) = points.astype(dtype), call
    options = {k: rng.uniform(0.5, 2, len(points)) if v is EACH else v for k, v in options.items()}
    if with_gaps:
        options["nan_policy"] = "omit"
        points = np.ma.array(points, mask=rng.random(points.shape) < 0.05)
        if dtype != "h":
            points.data[rng.random(points.shape) < 0.05] = np.nan
    labels = np.repeat(np.arange(len(sizes)), sizes)
    if layout == "offsets":
        shapes = fit(points, offsets=offsets, **options)
        members = [labels == row for row in range(len(sizes))]
    else:
        order = rng.permutation(len(points))
        points, labels = points[order], labels[order]
        shapes = fit(points, groups=labels, **options)
        members = [labels == key for key in np.unique(labels)]
    assert_rows_equal_single_calls(fit, shapes, points, members, options)


@pytest.mark.parametrize(("fit", "options"), CALLS)
def test_stacked_rows_equal_the_single_call(rng, fit, options):
    points = ragged(rng, [21] * 40)[0].reshape(40, 21, 2)
    options = {k: rng.uniform(0.5, 2, (40, 21)) if v is EACH else v for k, v in options.items()}
    shapes = fit(points, **options)
    assert_rows_equal_single_calls(fit, shapes, points, range(40), options)
    options = (
        options if shapes.method in ("deming", "york") else {"method": shapes.method, **options}
    )
    assert list(fit(points[..., 0].copy(), points[..., 1].copy(), **options)) == list(shapes)


@pytest.mark.parametrize(("fit", "options"), CALLS)
@pytest.mark.parametrize("dtype", ["f8", "f4", ">f4", "i2"])
def test_points_along_the_first_axis(rng, fit, options, dtype):
    frames = ragged(rng, [21] * 45)[0].reshape(45, 21, 2).T.astype(dtype, order="C")
    options = {k: rng.uniform(0.5, 2, (21, 45)).T if v is EACH else v for k, v in options.items()}
    assert_rows_equal_single_calls(fit, fit(frames.T, **options), frames.T, range(45), options)


@pytest.mark.parametrize("length", [2, 7, 64, 1500])
@pytest.mark.parametrize(
    "region", [np.s_[:, :], np.s_[1:, 5:290], np.s_[::-1, ::-3], np.s_[:, :3]], ids=str
)
def test_a_line_for_each_pixel_of_a_stack_of_frames(rng, length, region):
    times, frames = np.arange(length), rng.normal(size=(length, 3, 300)).astype(np.float32)
    masked = np.ma.array(frames, mask=rng.random(frames.shape) < 0.1)
    for cube in (frames, masked):
        series = np.moveaxis(cube, 0, -1)[region]
        lines = ff.fit_lines(times, series, axis=-1, method="ols")
        for pixel in list(np.ndindex(lines.shape))[::7]:
            if np.ma.count(series[pixel]) >= 2:
                expected = ff.fit_line(times, series[pixel]).to_dict()
                assert lines[pixel].to_dict() == approx(expected, rel=1e-12, abs=1e-13, nan_ok=True)
            else:
                assert lines.status[pixel] == ff.Status.TOO_FEW_POINTS


def test_gathered_float32_points_on_a_line_are_still_collinear():
    x = np.linspace(1, 2, 2000, dtype=np.float32)
    y = x[:, None] * np.float32([0.3, 0.7, 1.1, 1.3, 1.7])
    assert (ff.fit_circles(x, y.T).status == ff.Status.DEGENERATE).all()


def test_every_short_length_gives_the_same_bits(rng):
    points, offsets = ragged(rng, range(2, 40))
    for fit, options in [CALLS[0], CALLS[9]]:
        members = list(map(slice, offsets[:-1], offsets[1:]))
        shapes = fit(points, offsets=offsets, **options)
        assert_rows_equal_single_calls(fit, shapes, points, members, options)


def test_extreme_groups_among_ordinary_ones(rng):
    points = ragged(rng, [9] * 30)[0].reshape(30, 9, 2)
    points[::7] *= 1e200
    points[1::7] *= 1e-200
    points[2::7] += 1e12
    for fit, options in [CALLS[0], *CALLS[8:12]]:
        assert_rows_equal_single_calls(fit, fit(points, **options), points, range(30), options)


def test_one_x_serves_many_y_as_in_scipy(rng):
    x, y = np.arange(12.0), rng.normal(size=(3, 4, 12))
    lines, expected = ff.fit_lines(x, y, method="ols"), linregress(x, y, axis=-1)
    assert lines.shape == (3, 4)
    assert lines.slope == approx(expected.slope)
    assert lines.intercept == approx(expected.intercept)
    assert lines.slope_stderr == approx(expected.stderr)
    assert lines.r_squared == approx(expected.rvalue**2)
    assert lines.predict(x) + lines.residuals(x, y) == approx(y)
    assert lines[1, 2] == lines[1][2]
    assert ff.fit_lines(x, y[0, 0]).shape == ()
    assert ff.fit_lines(x, y[:0]).slope.shape == (0, 4)


def test_awkward_arrays(rng):
    points = ragged(rng, [7] * 20)[0].reshape(20, 7, 2)
    expected = list(ff.fit_circles(points))
    for name, array in clouds.layouts(points):
        assert list(ff.fit_circles(array)) == expected, name
    labels = np.tile(np.arange(20), 7)
    for name, array in clouds.layouts(points.swapaxes(0, 1).reshape(-1, 2)):
        assert list(ff.fit_circles(array, groups=labels)) == expected, name


def test_lists_of_groups(rng):
    parts = [clouds.circle_scene(rng, n)[0].astype(np.int32) for n in (5, 0, 30, 2, 9)]
    expected = list(ff.fit_circles(np.vstack(parts), offsets=np.cumsum([0, 5, 0, 30, 2, 9])))
    assert list(ff.fit_circles(parts)) == expected
    assert list(ff.fit_circles(tuple(part[:, None] for part in parts))) == expected  # contours
    assert list(ff.fit_circles([part.tolist() for part in parts])) == expected
    assert list(ff.fit_circles([p[:, 0] for p in parts], [p[:, 1] for p in parts])) == expected
    weights = [rng.random(len(part)) for part in parts]
    assert ff.fit_circles(parts, weights=weights)[2] == ff.fit_circle(parts[2], weights=weights[2])
    assert len(ff.fit_circles(())) == 0
    with pytest.raises(ValueError, match="mixes points in the plane"):
        ff.fit_circles([parts[0], np.zeros((4, 3))])
    with pytest.raises(ValueError, match="same lengths"):
        ff.fit_circles(parts, weights=weights[::-1])


@pytest.mark.parametrize(
    "keys",
    [
        np.array([-128, 0, 127], np.int8),
        np.array([-(2**63), 5, 2**63 - 1]),
        np.array([0, 2**63, 2**64 - 1], np.uint64),
        np.array([7, 8, 9], ">i4"),
        np.array([False, True]),
        np.array([-0.5, 1e-300, np.inf]),
        np.array(["", "a", "ab"]),
        np.array([b"B", b"a", b"ab"]),
        np.array(["a", "b", "\xe9"], object),
        np.array(["2020-01", "2021-05", "2021-06"], "datetime64[M]"),
        np.array([(1, 2.0), (1, 3.0), (2, 0.0)], "i4,f8"),
    ],
    ids=lambda keys: str(keys.dtype),
)
def test_labels_of_any_dtype(rng, keys):
    codes = rng.integers(len(keys), size=300)
    x = rng.normal(size=300)
    lines = ff.fit_lines(x, codes * x, groups=keys[codes])
    np.testing.assert_array_equal(lines.keys, keys)
    assert lines.slope == approx(np.arange(len(keys)))


def test_pandas_in_and_out(rng):
    frame = pd.DataFrame(ragged(rng, [20, 20, 2])[0], columns=["x", "y"])
    frame["tree"] = ["oak"] * 20 + ["ash"] * 20 + ["elm"] * 2
    for labels in (frame.tree, frame.tree.astype("category")):
        circles = ff.fit_circles(frame.x, frame.y, groups=labels, robust=True)
        table = pd.DataFrame(circles.to_dict()).set_index("key")
        assert table.index.tolist() == ["ash", "elm", "oak"]
        assert table.status.tolist() == [0, ff.Status.TOO_FEW_POINTS, 0]
        oak = ff.fit_circle(frame[["x", "y"]][:20], robust=True)
        assert table.loc["oak", ["center_x", "radius"]].tolist() == [oak.center[0], oak.radius]
    with pytest.raises(ValueError, match="missing label"):
        ff.fit_lines(frame.x, frame.y, groups=frame.tree.mask(frame.x > frame.x.median()))


def test_xarray(rng):
    cube = xr.DataArray(rng.normal(size=(9, 4, 5)), dims=["time", "row", "column"])
    cube["time"] = np.arange(9.0)
    trend = xr.apply_ufunc(
        lambda x, y: ff.fit_lines(x, y, method="ols").slope,
        cube.time,
        cube.chunk(row=2),
        input_core_dims=[["time"], ["time"]],
        dask="parallelized",
    )
    assert trend.values == approx(cube.polyfit("time", 1).polyfit_coefficients[0].values)


def test_degenerate_groups_get_a_status():
    groups = [[(0, 0), (1, 1), (2, 2)], [(1, 1)], [(0, 0), (6, 0), (0, 8)], [(1, 1)] * 4, []]
    for robust in (False, True):
        circles = ff.fit_circles(groups, robust=robust)
        assert circles.status.tolist() == [2, 1, 0, 2, 1]
        assert np.isnan(circles.rms).tolist() == [True, True, False, True, True]
        assert "4 failed" in repr(circles)
    assert circles.inliers.tolist() == [False] * 4 + [True] * 3 + [False] * 4


def test_bad_values_are_named_by_the_callers_index():
    x, y = np.arange(6.0), np.array([0, 1, 2, 3, np.nan, 5])
    with pytest.raises(ValueError, match="y holds NaN at index 4;"):
        ff.fit_lines(x, y, groups=[1, 0] * 3)
    with pytest.raises(ValueError, match="index 1 of group 1;"):
        ff.fit_lines(x[:3], y.reshape(2, 3))
    with pytest.raises(ValueError, match="weights must not be negative"):
        ff.fit_lines(x, x, offsets=[0, 3, 6], weights=4 - x)


@given(st.lists(st.integers(-3, 12) | st.integers(-(2**63), 2**63 - 1), max_size=5))
def test_offsets_are_checked(middle):
    x = np.arange(10.0)
    for offsets in (middle, [0, *middle, 10]):
        if offsets[:1] == [0] and offsets[-1:] == [10] and offsets == sorted(offsets):
            assert ff.fit_lines(x, x, offsets=offsets).n.tolist() == np.diff(offsets).tolist()
        else:
            with pytest.raises(ValueError, match="offsets must"):
                ff.fit_lines(x, x, offsets=offsets)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"offsets": [0.0, 4.0]}, "integers"),
        ({"offsets": [0, 4], "groups": [0] * 4}, "not both"),
        ({"groups": [0] * 3}, "one label for each"),
        ({"groups": np.ma.masked_all(4, int)}, "every label"),
        ({"weights": [1, 2]}, "do not broadcast"),
        ({"weights": np.ones((2, 4)), "groups": [0] * 4}, "one-dimensional"),
        ({"threshold": 1}, "robust=True"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        ff.fit_lines([0, 1, 2, 3], [1, 0, 2, 5], **options)


def test_indexing_and_pickling(rng):
    points, _ = ragged(rng, [30] * 4)
    order = rng.permutation(120)
    circles = ff.fit_circles(points[order], groups=order // 30, robust=True)
    rows = list(circles)
    assert list(pickle.loads(pickle.dumps(circles))) == rows
    assert list(circles[::-2]) == rows[::-2]
    assert circles[circles.keys > 1].keys.tolist() == [2, 3]
    assert circles[-1] == rows[3]
    assert np.asarray(circles)[1].tolist() == clouds.parameters(rows[1]).tolist()
    assert circles.confidence_interval().radius[2] == approx(rows[2].confidence_interval().radius)
    assert circles.residuals(points)[0] == approx(rows[0].residuals(points))
    with pytest.raises(IndexError):
        circles[4]


@pytest.mark.parametrize("fit", [ff.fit_lines, partial(ff.fit_polynomials, degree=1)])
def test_residuals_by_group_and_keys_refuse_what_does_not_match(fit):
    x, groups = np.arange(8.0), np.repeat([0, 1], 4)
    fits = fit(x, x**2, groups=groups)
    with pytest.raises(ValueError, match="cannot go with groups"):
        fits.residuals(x, x, groups=groups, axis=0)
    with pytest.raises(ValueError, match="same length"):
        fits.residuals(x, x[:1], groups=groups)
    assert np.isnan(fits[:0].residuals(x, x, groups=groups)).all()
    with pytest.raises(KeyError, match="no group"):
        fits.by_key((0, 1))
