"""Rolling lines, against a fit to each window and against pandas's windows."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import fastfit as ff

FIELDS = ("slope", "n", "rms", "slope_stderr", "r_squared")


def each_alone(x, y, windows, least):
    """Fit each of pandas's windows of row numbers."""
    rows = [window.to_numpy() for window in windows]
    flat, offsets = np.concatenate(rows), np.cumsum([0, *map(len, rows)])
    lines = ff.fit_lines(x[flat], y[flat], offsets=offsets, nan_policy="omit")
    return lines, (lines.n >= least) & (lines.status == 0)


def check(lines, x, y, windows, least, digits=1e-9):
    alone, fitted = each_alone(x, y, windows, least)
    slopes = lines.slope
    assert np.array_equal(np.isfinite(slopes), fitted)
    assert np.array_equal(lines.status == 0, fitted)
    assert np.array_equal(lines.slope, slopes, equal_nan=True)
    for name in FIELDS:
        ours, theirs = getattr(lines, name)[fitted], getattr(alone, name)[fitted]
        spare = (alone.n[fitted] > 2) | (name == "slope")
        assert ours[spare] == approx(theirs[spare], rel=digits, abs=0), name
    reach = abs(alone.point[..., 1]) + abs(alone.slope * alone.point[..., 0])
    assert np.array_equal(abs(lines.intercept - alone.intercept) <= digits * reach, fitted)
    for row in np.flatnonzero(fitted)[::7]:
        assert lines[row].predict(x[row]) == approx(alone[row].predict(x[row]), digits, nan_ok=True)


@given(st.integers(1, 700), st.integers(2, 300), st.booleans(), st.booleans(), st.booleans())
def test_counts(n, window, center, has_gaps, is_partial):
    rng = np.random.default_rng(n)
    x, y = rng.normal(size=(2, n))
    y[rng.random(n) < 0.1 * has_gaps] = np.nan
    least = max(2, window // 2) if is_partial else None
    lines = ff.rolling_lines(x, y, window=window, center=center, min_points=least)
    check(lines, x, y, pd.Series(range(n)).rolling(window, center=center), least or window, 1e-7)


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("step", ["1D", "100ms", "100ns"])
def test_spans_of_time(rng, step, center):
    step = pd.Timedelta(step)
    times = pd.Timestamp("2024-05-01").as_unit("ns") + step * np.cumsum(rng.integers(1, 5, 300))
    y = rng.normal(size=300)
    windows = pd.Series(range(300), times).rolling(20 * step, center=center)
    lines = ff.rolling_lines(times, y, window=20 * step, center=center)
    check(lines, np.asarray(times), y, windows, 2)


def test_a_span_of_decimals_holds_the_same_count_throughout():
    x = np.arange(1000) * 0.1
    assert set(ff.rolling_lines(x, x * x, window=1.0).n[9:]) == {10}


@pytest.mark.parametrize("window", [3, 16, 50, 500])
@pytest.mark.parametrize("noise", [1e-2, 1e-7])
def test_twelve_digits_far_from_zero_and_after_a_spike(rng, window, noise):
    x = 1e9 + np.cumsum(rng.uniform(0.5, 1.5, 2000))
    y = 0.7 * (x - 1e9) + noise * rng.normal(size=2000)
    windows = pd.Series(range(2000)).rolling(window)
    clean = each_alone(x, y, windows, window)[0]
    y[600] = x[900] = 1e15
    lines, rows = ff.rolling_lines(x, y, window=window), np.arange(2000)
    untouched = (
        (rows >= window - 1) & ((rows - 600) % 2000 >= window) & ((rows - 900) % 2000 >= window)
    )
    assert lines.slope[untouched] == approx(clean.slope[untouched], rel=1e-13)
    assert lines.rms[untouched] == approx(clean.rms[untouched], rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("scale", [1e-200, 1e-120, 1e200])
def test_any_scale(rng, scale):
    x, y = rng.normal(size=(2, 100))
    plain, scaled = (ff.rolling_lines(x * k, y * k, window=20)[19:] for k in (1, scale))
    assert scaled.slope == approx(plain.slope)
    assert scaled.intercept_stderr / scale == approx(plain.intercept_stderr)


def test_long_integers():
    steps = np.arange(50)
    assert ff.rolling_lines(2**62 + steps, 3 * steps, window=5).slope[4:].tolist() == [3] * 46


def test_several_series_and_no_tie_to_the_input(rng):
    x, y = np.arange(60.0), rng.normal(size=(2, 3, 60))
    lines, one = ff.rolling_lines(x, y, window=20), ff.rolling_lines(x, y[1, 2], window=20)
    x[:] = y[:] = 0
    assert np.array_equal(lines.slope[1, 2], one.slope, equal_nan=True)
    assert np.array_equal(lines.intercept[1, 2], one.intercept, equal_nan=True)
    assert pickle.loads(pickle.dumps(lines))[1, 2, 40] == one[40]
    assert np.isfinite(one[40].p_value)


def test_windows_that_fix_no_line():
    lines = ff.rolling_lines([0, 1, 1, 2], [0, 1, 2, 3], window=2)
    assert lines.status.tolist() == [ff.Status.TOO_FEW_POINTS, 0, ff.Status.DEGENERATE, 0]
    assert ff.rolling_lines([], [], window=2).intercept.shape == (0,)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ([0, 1, 2], {"window": 1}, "at least 2"),
        ([0, 1, 2], {"window": 2, "min_points": 3}, "min_points"),
        ([0, 2, 1], {"window": 2.0}, "rising order"),
        ([0, 1, 2], {"window": np.timedelta64(2, "D")}, "a float for a span"),
        (np.arange(3).astype("M8[D]"), {"window": 2.0}, "a duration"),
        ([0, 1], {"window": 2}, "as long as"),
    ],
)
def test_bad_input(x, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ff.rolling_lines(x, [1, 2, 3], **options)


def test_an_infinite_x_is_a_gap_in_either_byte_order():
    lines = ff.rolling_lines(np.array([0, 1, np.inf], ">f8"), [1, 3, 3], window=2)
    assert lines.slope == approx([np.nan, 2, np.nan], nan_ok=True)
