"""Every form of input gives the same answer, and bad input an error that names the cause."""

import tracemalloc
from datetime import datetime
from decimal import Decimal
from functools import partial

import clouds
import numpy as np
import pandas as pd
import pytest

import fastfit as ff

# The default method depends on the layout, which these tests vary.
orthogonal_line = partial(ff.fit_line, method="orthogonal")
FITS = [orthogonal_line, ff.fit_circle, ff.trim_line, ff.vote_circle]
every_fit = pytest.mark.parametrize("fit", FITS)


@pytest.fixture
def points(rng):
    return np.rint(clouds.circle_scene(rng, 1303, degrees=120)[0])


@pytest.mark.parametrize("fit", [orthogonal_line, ff.fit_circle])
@pytest.mark.parametrize("dtype", [*"bBhHiIlLqQefdg"])
def test_dtypes_and_layouts_give_the_same_bits(points, fit, dtype):
    expected = fit(*points.T.copy())
    stored = points.astype(dtype)
    assert fit(stored) == expected
    assert fit(stored[:, None, :]) == expected
    for name, array in clouds.layouts(stored):
        assert fit(array) == expected, name
    for name, x in clouds.layouts(stored[:, 0].copy()):
        assert fit(x, points[:, 1]) == expected, name


def test_other_containers(points, tmp_path):
    expected = ff.fit_line(points)
    frame = pd.DataFrame(points, columns=["x", "y"])
    np.save(tmp_path / "points.npy", points)
    assert ff.fit_line(frame) == expected
    assert orthogonal_line(frame.x, frame.y.astype("Int64")) == expected
    assert ff.fit_line(np.load(tmp_path / "points.npy", mmap_mode="r")) == expected
    assert orthogonal_line([Decimal(int(x)) for x in frame.x], tuple(frame.y)) == expected
    assert ff.fit_line(range(3), [True, False, False], method="ols").slope == -0.5


def test_half_precision_decodes_every_value():
    values = np.arange(2**16, dtype=np.uint16).view(np.float16)
    values = values[np.isfinite(values)]
    level = ff.fit_line([0, 1], [0, 0])
    assert np.array_equal(level.residuals(np.zeros(len(values)), values), values)


@every_fit
def test_omitted_and_masked_points_are_left_out(points, fit):
    points = points[:900]
    left_out = np.arange(900) % 7 == 0
    expected = fit(points[~left_out])
    spoiled = points.copy()
    spoiled[left_out, 1] = np.resize([np.nan, np.inf, -np.inf], left_out.sum())
    before = spoiled.copy()
    masked = np.ma.masked_invalid(spoiled)
    for result in (fit(spoiled, nan_policy="omit"), fit(masked), fit(*masked.T)):
        assert (result.n, result.rms) == (expected.n, expected.rms)
        if result.inliers is not None:
            assert np.array_equal(result.inliers[~left_out], expected.inliers)
            assert not result.inliers[left_out].any()
    assert np.array_equal(spoiled, before, equal_nan=True)


@every_fit
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("index", [0, 651, 1302])
def test_first_bad_index_is_named(points, fit, bad, index):
    points[index:, 1] = bad
    with pytest.raises(ValueError, match=rf"y holds -?(NaN|inf) at index {index};"):
        fit(points)


@pytest.mark.parametrize("fit", [ff.fit_line, ff.fit_circle])
def test_bad_weights(points, fit):
    weights = np.ones(len(points))
    weights[1100] = np.nan
    with pytest.raises(ValueError, match="weights holds NaN at index 1100"):
        fit(points, weights=weights)
    assert fit(points, weights=weights, nan_policy="omit").n == len(points) - 1
    weights[1200] = -1
    with pytest.raises(ValueError, match=r"negative.* at index 1200"):
        fit(points, weights=weights, nan_policy="omit")
    with pytest.raises(ValueError, match="length"):
        fit(points, weights=weights[1:])
    with pytest.raises(ff.DegenerateError, match="none of the 1303"):
        fit(points, weights=0 * points[:, 0])


@every_fit
@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        (([],), ff.DegenerateError, "empty"),
        ((np.empty((0, 2)),), ff.DegenerateError, "empty"),
        (([1], [1]), ff.DegenerateError, "too few"),
        (([1] * 9, [1] * 9), ff.DegenerateError, "identical"),
        (([1, 2, 3], [1, 2]), ValueError, "same length"),
        (([1, 2, 3],), ValueError, "shape"),
        ((np.ones((2, 5)),), ValueError, "transpose"),
        ((np.ones((5, 4)),), ValueError, "shape"),
        ((np.ones((3, 2)), np.ones((3, 2))), ValueError, "one-dimensional"),
        ((1, 2), ValueError, "one-dimensional"),
        (([[1, 2], [3]],), ValueError, "regular shape"),
        (([1, None, 3], [1, 2, 3]), ValueError, "NaN at index 1"),
        (([1j, 2, 3], [1, 2, 3]), TypeError, r"z\.real"),
        ((["1", "2", "3"], [1, 2, 3]), TypeError, "text"),
        ((pd.Series(["1", "2", "3"]), [1, 2, 3]), TypeError, "text"),
        (([1, 2, 3], np.arange(3).astype("m8[s]")), TypeError, "timedelta64"),
        (([1, 2, 3], [datetime(2020, 1, 1)] * 3), TypeError, "y holds dates"),
        ((None,), TypeError, "None"),
        (({1, 2},), TypeError, "set"),
    ],
)
def test_bad_points(fit, arguments, error, cause):
    with pytest.raises(error, match=cause):
        fit(*arguments)


@pytest.mark.parametrize(
    ("fit", "options", "cause"),
    [
        (ff.fit_line, {"method": "hyper"}, "method must be one of"),
        (ff.fit_line, {"nan_policy": "propagate"}, "nan_policy"),
        (ff.fit_line, {"threshold": 1}, "needs robust"),
        (ff.trim_line, {"factor": 0}, "factor"),
        (ff.trim_line, {"factor": "2"}, "factor"),
        (ff.trim_line, {"rounds": 0}, "rounds"),
        (ff.trim_line, {"rounds": 1.5}, "rounds"),
        (ff.vote_circle, {"samples": 0}, "samples"),
        (ff.vote_circle, {"samples": 10**30}, "samples"),
        (ff.vote_circle, {"threshold": np.nan}, "threshold"),
        (ff.vote_circle, {"seed": -1}, "seed"),
        (ff.vote_circle, {"seed": 0.5}, "seed"),
    ],
)
def test_bad_options(points, fit, options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        fit(points, **options)


@pytest.mark.parametrize("fit", [ff.fit_line, ff.fit_circle])
@pytest.mark.parametrize("dtype", ["f4", ">f8", "i2"])
def test_large_input_is_not_copied(points, fit, dtype):
    large = np.tile(points, (800, 1)).astype(dtype)
    with ff.set_workers(1):
        tracemalloc.start()
        fit(large, weights=large[:, 0], nan_policy="omit")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 10_000
