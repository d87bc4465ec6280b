"""Theil and Sen's line, against its definition, SciPy and published values."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import fastfit as ff


def theil_sen(x, y, **options):
    return ff.fit_line(x, y, method="theil-sen", **options)


def by_definition(x, y, level=0.95):
    """Return the slope, Sen's interval and the Mann-Kendall p, from every pair."""
    n, (i, j) = len(x), np.triu_indices(len(x), 1)
    run, rise = x[j] - x[i], y[j] - y[i]
    slopes = np.sort(rise[run != 0] / run[run != 0])
    t, u = (np.unique(values, return_counts=True)[1] * 1.0 for values in (x, y))
    whole, in_x, in_y = (np.sum(k * (k - 1) * (2 * k + 5)) for k in (n, t, u))
    variance = (whole - in_x - in_y) / 18 + t @ (t - 1) * (u @ (u - 1)) / (2 * n * (n - 1))
    variance += t @ ((t - 1) * (t - 2)) * (u @ ((u - 1) * (u - 2))) / (9 * n * (n - 1) * (n - 2))
    sigma, score = np.sqrt(max(variance, 0)), np.sign(slopes).sum()
    low = round((len(slopes) - stats.norm.isf((1 - level) / 2) * sigma) / 2) - 1
    ends = slopes[[low, -1 - low]] if low >= 0 else [-np.inf, np.inf]
    return [np.median(slopes), *ends, 2 * stats.norm.sf((abs(score) - 1) / sigma) if score else 1]


def summary(line):
    return [line.slope, *line.confidence_interval().slope, line.p_value]


SERIES = {
    "noisy": lambda rng, x: (x, 0.3 * x + 50 * rng.standard_cauchy(len(x))),
    "uneven": lambda rng, x: (rng.lognormal(size=len(x)), rng.normal(size=len(x))),
    "counts": lambda rng, x: (x, rng.poisson(2, len(x)) * 1.0),
    "lattice": lambda rng, x: (
        k := rng.integers(0, 9, len(x)) * 3.0,
        k / 3 + rng.poisson(1, len(x)),
    ),
    "mostly zero": lambda rng, x: (x, rng.exponential(size=len(x)) * (rng.random(len(x)) < 0.3)),
    "constant": lambda rng, x: (x, 0 * x + 7),
    "exact": lambda rng, x: (x, 0.1 * x + 0.7),
    "nearly exact": lambda rng, x: (x + 1.7e9, 0.1 * x + 1e-11 * rng.normal(size=len(x))),
    "nearly one x": lambda rng, x: (1.0 * (x < 2), rng.normal(size=len(x))),
    "spike": lambda rng, x: (x, np.where(x == 3, 1e15, rng.normal(size=len(x)))),
    "tiny": lambda rng, x: (x * 1e-200, rng.normal(size=len(x)) * 1e-190),
    "parabola": lambda rng, x: (x, x * x),
}


@pytest.mark.parametrize("n", [7, 30, 400, 401, 1500])
@pytest.mark.parametrize("kind", SERIES)
def test_equals_the_definition(rng, kind, n):
    x, y = SERIES[kind](rng, rng.permutation(n) * 1.0)
    line = theil_sen(x, y)
    assert summary(line)[:3] == approx(by_definition(x, y)[:3], rel=2e-15, abs=0)
    assert line.p_value == approx(by_definition(x, y)[3], rel=1e-9, abs=1e-300)
    assert np.median(line.residuals(x, y)) == approx(0, abs=1e-15 * np.abs(y).max())


@given(st.integers(0, 2**32), st.integers(401, 600), st.integers(2, 40), st.integers(2, 40))
def test_any_ties(seed, n, across, up):
    x, y = np.random.default_rng(seed).integers(0, [across, up], (n, 2)).T * 1.0
    assert summary(theil_sen(x, y)) == approx(by_definition(x, y), rel=1e-10, abs=0)


def test_a_long_series_has_half_its_slopes_on_each_side(rng):
    x = np.arange(50_000.0)
    y = 1e-4 * x + rng.standard_t(2, len(x))
    slope = theil_sen(x, y).slope
    pairs = len(x) * (len(x) - 1) / 2
    assert stats.kendalltau(x, y - slope * x).statistic * pairs == approx(0, abs=0.5)


def test_scipy(rng):
    x, y = rng.normal(size=600), rng.integers(0, 30, 600)
    line, theirs = theil_sen(x, y, level=0.9), stats.theilslopes(y, x, 0.9, "joint")
    assert [line.slope, line.intercept, *line.confidence_interval().slope] == approx(
        [*theirs], 1e-14
    )
    assert line.kendall_tau == approx(stats.kendalltau(x, y).statistic, 1e-13)
    assert line.rms == approx(np.sqrt(np.mean(line.residuals(x, y) ** 2)))


def test_sen_1968():
    line = theil_sen([1, 2, 3, 4, 10, 12, 18], [9, 15, 19, 20, 45, 55, 78], level=0.93)
    assert (line.slope, line.intercept) == (4, 6)
    assert line.confidence_interval(0.93).slope.tolist() == [26 / 7, 35 / 8]
    with pytest.raises(ValueError, match=r"level=0\.5"):
        line.confidence_interval(0.5)


def test_the_rhine(data):
    """The values that R's trend package prints."""
    year, s, q = np.loadtxt(data / "points/trends/maxau.csv", delimiter=",", skiprows=1).T
    assert summary(theil_sen(year, s)) == approx(
        [-0.2876139, -0.4196477, -0.1519026, 0.0001208], abs=6e-8
    )
    assert theil_sen(year, q).p_value == approx(0.1619, abs=5e-5)
    line = theil_sen(*np.loadtxt(data / "points/trends/hcb_we.csv", delimiter=",", skiprows=1).T)
    assert line.kendall_tau == approx(-0.3317108, abs=5e-8)
    assert stats.norm.isf(line.p_value / 2) == approx(3401 / np.sqrt(335086.7), 1e-7)


def test_batches_with_gaps(rng):
    x, y = np.sort(rng.uniform(0, 9, 30)), rng.normal(size=(40, 30)).round(1)
    y[rng.random(y.shape) < 0.2] = y[5] = np.nan
    lines = pickle.loads(pickle.dumps(ff.fit_lines(x, y, method="theil-sen", nan_policy="omit")))
    assert lines.status[5] == ff.Status.TOO_FEW_POINTS
    found = np.column_stack([lines.slope, lines.confidence_interval().slope, lines.p_value])
    for row in np.flatnonzero(lines.status == 0):
        kept = np.isfinite(y[row])
        assert found[row] == approx(by_definition(x[kept], y[row, kept]))
        assert lines[row] == theil_sen(x, y[row], nan_policy="omit")


def test_too_few_points_bound_no_interval():
    assert summary(theil_sen([0, 1, 2], [0, 1, 3]))[:3] == [1.5, -np.inf, np.inf]


def test_the_band_covers_the_line_as_often_as_it_says(rng):
    x = np.arange(60.0) ** 2
    lines = ff.fit_lines(x, rng.normal(size=(3000, 60)), method="theil-sen")
    low, high = np.moveaxis(lines.predict_interval([0, 1200, 3600]), -1, 0)
    assert np.mean((low < 0) & (high > 0), axis=0) == approx([0.95] * 3, abs=0.025)


@pytest.mark.parametrize(
    "options", [{"weights": [1, 1, 1]}, {"sigma_y": 1}, {"robust": True}, {"through": (0, 0)}]
)
def test_other_options_are_refused(options):
    with pytest.raises(ValueError, match="cannot be used with"):
        theil_sen([0, 1, 2], [0, 1, 3], **options)
