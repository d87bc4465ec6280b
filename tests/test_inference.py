"""p-values, bands and sandwich errors, against statsmodels and mpmath."""

import pickle

import mpmath
import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import signal, stats

import fastfit as ff


def series(rng, n):
    x = np.sort(rng.uniform(2, 9, n))
    return x, 0.3 * x + np.convolve(rng.normal(size=n + 3), np.ones(4), "valid") * x / 5


ERRORS = {
    "classical": ({}, {}),
    "hc3": ({"errors": "hc3"}, {"cov_type": "HC3"}),
    "lags": ({"errors": "hac", "lags": 9}, {"cov_type": "HAC", "cov_kwds": {"maxlags": 9}}),
    "no lags": ({"errors": "hac", "lags": 0}, {"cov_type": "HC0"}),
}


@pytest.mark.parametrize("n", [12, 2500])
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("name", ERRORS)
def test_statsmodels(rng, name, is_weighted, n):
    (x, y), (ours, theirs) = series(rng, n), ERRORS[name]
    w = rng.uniform(1, 5, n) if is_weighted else np.ones(n)
    model = sm.WLS(y, np.vander(x, 2), w).fit(use_t=True, **theirs)
    prediction = model.get_prediction(np.vander(at := [0, 4, 20], 2), weights=np.full(3, 2))
    ours = {**ours, "weights": w if is_weighted else None}
    line, lines = ff.fit_line(x, y, **ours), ff.fit_lines(x, [y, -y], **ours)
    for each in line, pickle.loads(pickle.dumps(line)), pickle.loads(pickle.dumps(lines))[0]:
        assert each.covariance == approx(model.cov_params(), rel=1e-10)
        assert each.p_value == approx(model.pvalues[0], rel=1e-10, abs=0)
        assert each.confidence_interval(0.9).intercept == approx(model.conf_int(0.1)[1], rel=1e-9)
        assert each.predict_interval(at) == approx(prediction.conf_int(), rel=1e-9)
        new = each.predict_interval(at, 0.8, "new", weights=2)
        assert new == approx(prediction.conf_int(True, 0.2), rel=1e-9)
    assert lines.predict_interval(at)[1] == approx(-prediction.conf_int()[:, ::-1], rel=1e-9)
    assert lines.predict_interval(4).shape == (2, 2)


def remembering(rng, shape, correlation):
    """Return series of Gaussian noise in which each value keeps this much of the one before."""
    shocks = rng.normal(size=(shape[0], shape[1] + 200))
    return signal.lfilter([1], [1, -correlation], shocks)[:, 200:]


@pytest.mark.parametrize(
    ("n", "correlation", "white", "least"),
    [
        (30, 0, 0, 0.93),
        (30, 0.5, 0, 0.91),
        (100, 0.8, 0, 0.92),
        (500, 0, 0, 0.93),
        (500, 0.95, 0, 0.91),
        (2000, 0.9, 2.3, 0.92),  # a slow drift under fast noise
    ],
)
def test_default_hac_intervals_cover_and_are_not_much_too_wide(rng, n, correlation, white, least):
    y = remembering(rng, (2000, n), correlation) + white * rng.normal(size=(2000, n))
    lines = ff.fit_lines(np.arange(n), y, errors="hac")
    assert np.mean(lines.p_value > 0.05) > least
    assert np.mean(np.prod(lines.predict_interval(n / 2), axis=-1) < 0) > least
    assert np.median(lines.slope_stderr) < 1.3 * lines.slope.std()


def test_seasons_are_no_trend(rng):
    days = np.arange(5 * 365)
    seasons = 2 * np.sin(2 * np.pi * days / 365 + rng.uniform(0, 7, (300, 1)))
    lines = ff.fit_lines(days, seasons + remembering(rng, seasons.shape, 0.6), errors="hac")
    assert np.mean(lines.p_value < 0.05) < 0.05


def test_default_hac_errors_of_an_x_that_is_not_time(rng):
    x, y = rng.normal(size=(1000, 400)), remembering(rng, (1000, 400), 0.9)
    lines = ff.fit_lines(x, y, errors="hac")
    assert np.median(lines.slope_stderr) == approx(lines.slope.std(), rel=0.25)


def test_default_hac_errors_are_the_documented_ones(rng):
    (x, y), n, window = series(rng, 1500), 1500, 78
    line, u = ff.fit_line(x, y, errors="hac"), x - x.mean()
    scores = line.residuals(x, y) * u / (u @ u)
    r = scores[1:] @ scores[:-1] / (scores @ scores)
    r += (2 + 4 * r) / n
    sums = np.convolve(scores[1:] - r * scores[:-1], np.ones(window))
    assert line.slope_stderr == approx(
        np.sqrt(sums @ sums / window) / (1 - r) * (1 + 3 * window / n)
    )
    assert ff.fit_line(x, 0 * x, errors="hac").slope_stderr == 0


def test_sandwich_through_a_point(rng):
    x, y = series(rng, 50)
    theirs = sm.OLS(y - 2, x - 1).fit(cov_type="HC3").bse[0]
    assert ff.fit_line(x, y, errors="hc3", through=(1, 2)).slope_stderr == approx(theirs, 1e-10)


@pytest.mark.parametrize("errors", ["hc3", "hac"])
@pytest.mark.parametrize(("shift", "scale"), [(2.0**40, 1), (0, 1e-200), (0, 1e200)])
def test_sandwich_moves_with_the_points(rng, errors, shift, scale):
    x, y = np.arange(40.0), series(rng, 40)[1]
    plain, moved = (
        ff.fit_line(x, y, errors=errors),
        ff.fit_line(x + shift, y * scale, errors=errors),
    )
    assert moved.p_value == approx(plain.p_value, 1e-11)
    assert moved.predict_interval(shift + 3) / scale == approx(plain.predict_interval(3), 1e-9)


@pytest.mark.parametrize("n", [3, 4, 5, 12, 41, 42, 1000, 200_000])
def test_p_values_keep_their_digits_in_both_tails(rng, n):
    x, noise = np.arange(n) * 1.0, rng.normal(size=n)
    flat = ff.fit_line(x, noise)
    for t in (1e-3, 0.5, 1.7, 1.8, 4, 30):
        line = ff.fit_line(x, noise + (t * flat.slope_stderr - flat.slope) * x)
        with mpmath.workdps(30):
            t, dof = mpmath.mpf(line.slope) / line.slope_stderr, mpmath.mpf(n - 2)
            peak = 1 / (mpmath.sqrt(dof) * mpmath.beta(dof / 2, 0.5))
            exact = (
                2 * stats.t.sf(float(t), n - 2)
                if t > 2
                else 1
                - 2
                * peak
                * mpmath.quad(lambda u, dof=dof: (1 + u * u / dof) ** (-(dof + 1) / 2), [0, t])
            )
        assert line.p_value == approx(float(exact), rel=1e-10, abs=0)


def test_p_values_of_other_fits(rng):
    x, y = series(rng, 20)
    assert ff.fit_line(np.column_stack([x, y])).p_value == approx(stats.pearsonr(x, y).pvalue)
    line = ff.fit_line(x, y, sigma_y=2)
    assert line.p_value == approx(2 * stats.norm.sf(abs(line.slope) / line.slope_stderr))
    low, high = line.predict_interval(x.mean(), kind="new", weights=1 / 4)
    assert high - low == approx(2 * stats.norm.isf(0.025) * 2 * np.sqrt(1 + 1 / 20))
    exact = ff.fit_lines([0, 1, 2], [[1, 2, 3], [5, 5, 5]]).p_value.tolist()
    assert (exact, np.isnan(ff.fit_line([0, 1], [0, 2]).p_value)) == ([0, 1], True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"errors": "HC9"}, "errors must be one of"),
        ({"lags": 3}, "needs errors='hac'"),
        ({"errors": "hac", "lags": -1}, "at least 0"),
        ({"level": 0.9}, "theil-sen"),
        ({"errors": "hc3", "method": "orthogonal"}, "is for method='ols'"),
        ({"errors": "hc3", "sigma_y": 1}, "sigmas"),
        ({"errors": "hac", "robust": True}, "robust"),
        ({"method": "theilsen"}, "theil-sen"),
    ],
)
def test_contradictions_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        ff.fit_line([0, 1, 2], [0, 1, 3], **options)


def test_a_new_point_needs_its_weight():
    line = ff.fit_line([0, 1, 2], [0, 1, 3], weights=[1, 2, 3])
    with pytest.raises(ValueError, match="need weights"):
        line.predict_interval(1, kind="new")


@pytest.mark.parametrize(
    "fit",
    [
        lambda x, y, _: ff.fit_line(x, y, errors="hac"),
        lambda x, y, _: ff.fit_lines(x, [y], method="theil-sen"),
        lambda x, y, _: ff.fit_polynomial(x, y, 2, robust=True),
        lambda x, y, sigma: ff.fit_polynomials(x, [y, y], 2, sigma_y=sigma),
    ],
)
def test_bands_follow_a_change_of_unit(rng, fit):
    x, y = series(rng, 40)
    wanted = fit(3 * x, 3 * y, 3).predict_interval([1, 20])
    assert fit(x, y, 1).scaled(3).predict_interval([1, 20]) == approx(wanted)
    with pytest.raises(ValueError, match="durations"):
        fit(np.arange(40).astype("m8[s]"), y, 1).scaled(3)
