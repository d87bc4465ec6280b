"""Batches of plain lines take shortcuts. Each row is still the single fit's, to rounding."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import fastfit as ff


def assert_rows_match(lines, groups, **options):
    """Compare in units of each group's own size, which is what rounding goes by."""
    assert len(lines) == len(groups)
    for row, (x, y) in enumerate(groups):
        try:
            single = ff.fit_line(x, y, **options)
        except ff.DegenerateError:
            assert lines.status[row] and np.isnan(lines.slope[row])
            continue
        line, x, y = lines[row], np.asarray(x, float), np.asarray(y, float)
        width, height = np.ptp(x), np.nanmax(np.abs(y))
        assert (lines.status[row], line.n, line.dof) == (0, single.n, single.dof)
        assert line.slope == approx(single.slope, rel=1e-13, abs=1e-13 * height / (width or 1))
        assert line.rms == approx(single.rms, rel=1e-13, abs=1e-15 * height)
        assert line.residuals(x, y) == approx(
            single.residuals(x, y), abs=1e-13 * height, nan_ok=True
        )
        assert (lines.slope[row], lines.rms[row]) == (line.slope, line.rms)
        assert lines.intercept[row] == approx(line.intercept, rel=0, abs=0, nan_ok=True)


@pytest.mark.parametrize("dtype", ["f8", "f4", "u2", "i4", ">f8"])
@pytest.mark.parametrize("length", [2, 3, 4, 5, 9, 11, 31, 300, 2100])
def test_one_x_in_every_layout(rng, dtype, length):
    x = rng.permutation(length) * 0.37 + 5
    frames = (1000 + np.outer(x, rng.uniform(0, 3, 21)) + rng.normal(0, 20, (length, 21))).astype(
        dtype
    )
    spaced = np.repeat(np.repeat(frames, 2, axis=0), 3, axis=1)
    for y in (frames.T, frames.T.copy(), spaced[::2, ::3].T, spaced.T.copy()[::-3, ::2]):
        assert_rows_match(ff.fit_lines(x, y), [(x, series) for series in y])


@pytest.mark.parametrize("count", [8, 9, 513, 1031, 200_003])
def test_every_series_is_fitted(rng, count):
    x, slopes = np.arange(6.0), rng.integers(-50, 50, count)
    for y in (np.outer(slopes, x) + 3, (np.outer(x, slopes) + 3).T):
        lines = ff.fit_lines(x, y)
        assert np.array_equal(lines.slope, slopes)
        assert np.array_equal(lines.intercept, np.full(count, 3))
        assert not lines.rms.any()


def awkward_series(rng, x):
    y = 2 * (x - x[0]) + rng.normal(0, 1, (40, len(x)))
    y[1], y[2], y[3], y[4] = 0, 7.1, np.nan, 3 * (x - x[0])
    y[5, 3] = y[20:30, 7] = np.nan
    y[6] *= 1e-170
    y[7] *= 1e170
    y[8, 0] = 1e9
    y[9] += 1e9
    y[10] = 1e6 * (x - x[0]) + 1e-6 * y[10]
    return y


@pytest.mark.parametrize("start", [0, 1.7e9])
@pytest.mark.parametrize("length", [9, 2000])
def test_awkward_series_get_the_careful_fit(rng, start, length):
    x = start + 0.1 * np.arange(length)
    y = awkward_series(rng, x)
    for stack in (y, y.T.copy().T):
        lines = pickle.loads(pickle.dumps(ff.fit_lines(x, stack, nan_policy="omit")))
        assert_rows_match(lines, [(x, series) for series in y], nan_policy="omit")
    with pytest.raises(ValueError, match="NaN at index 0 of group 3"):
        ff.fit_lines(x, y)


def test_a_shared_x_that_fixes_no_line():
    assert (ff.fit_lines(np.ones(5), np.eye(20, 5)).status == ff.Status.DEGENERATE).all()
    with pytest.raises(ValueError, match="x holds NaN"):
        ff.fit_lines([0, 1, np.nan], np.ones((20, 3)))


@pytest.mark.parametrize("method", ["ols", "orthogonal"])
@given(seed=st.integers(0, 1000), offset=st.sampled_from([0, 1e9]), spacing=st.sampled_from([1, 3]))
def test_shuffled_labels(method, seed, offset, spacing):
    rng = np.random.default_rng(seed)
    labels = spacing * rng.permutation(np.repeat(np.arange(37), rng.integers(1, 30, 37)))
    x = offset + rng.normal(0, 10.0 ** (labels % 4), len(labels)) * (labels != 6)
    y = (labels - 20) * (x - offset) + rng.normal(0, 1, len(labels))
    y[rng.integers(len(y))] = np.nan
    options = {"method": method, "nan_policy": "omit"}
    lines = ff.fit_lines(x, y, groups=labels, **options)
    assert_rows_match(lines, [(x[labels == k], y[labels == k]) for k in lines.keys], **options)
    with pytest.raises(ValueError, match=f"NaN at index {np.isnan(y).argmax()};"):
        ff.fit_lines(x, y, groups=labels, method=method)


@pytest.mark.parametrize("method", ["ols", "orthogonal"])
def test_runs_of_short_groups_have_the_same_bits(rng, method):
    x = np.tile(np.arange(9.0), (40, 1))
    y = awkward_series(rng, x[0])
    x[12] = 4
    offsets = 9 * np.arange(41)
    lines = ff.fit_lines(x.ravel(), y.ravel(), offsets=offsets, method=method, nan_policy="omit")
    for row in np.flatnonzero(lines.status == 0):
        assert lines[row] == ff.fit_line(x[row], y[row], method=method, nan_policy="omit")
    assert np.flatnonzero(lines.status).tolist() == [3, 12][: 1 + (method == "ols")]


@pytest.mark.parametrize("method", ["ols", "orthogonal"])
@pytest.mark.parametrize("length", [8, 21, 48])
def test_stacks_of_short_groups(rng, method, length):
    x = rng.uniform(0, 9, (40, length))
    y = awkward_series(rng, x[0]) + 2 * (x - x[0]) * (np.arange(40) > 10)[:, None]
    options = {"method": method, "nan_policy": "omit"}
    for points in ((x, y), (x.T.copy().T, y.T.copy().T), (np.stack([x, y], axis=-1),)):
        assert_rows_match(ff.fit_lines(*points, **options), list(zip(x, y, strict=True)), **options)
