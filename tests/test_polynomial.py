import pickle

import exact
import numpy as np
import pytest
import statsmodels.api as sm
from numpy.polynomial import Polynomial
from numpy.polynomial.polynomial import polyval
from pytest import approx

import fastfit as ff

HARD = {
    "years": (np.linspace(1990, 2026, 60), 6),
    "timestamps": (1.7e9 + np.arange(80) / 8, 5),
    "high degree": (np.linspace(-9, -3, 82), 14),
    "logarithmic": (np.geomspace(1e-3, 1e3, 50), 8),
    "two clusters": (np.r_[np.linspace(0, 0.01, 20), np.linspace(0.99, 1, 20)], 6),
}


@pytest.mark.parametrize("name", HARD)
def test_as_accurate_as_numpy_on_hard_input(rng, name):
    x, degree = HARD[name]
    y = np.sin(3 * (x - x.min()) / np.ptp(x)) + rng.normal(0, 1e-3, len(x))
    coefficients, values = exact.polynomial(x, y, degree)
    ours, theirs = ff.fit_polynomial(x, y, degree), Polynomial.fit(x, y, degree)
    assert exact.digits(ours.predict(x), values) >= min(exact.digits(theirs(x), values) - 0.5, 14)
    if np.abs(polyval(x, np.array(coefficients, float)) - values).max() > 10 * ours.rms:
        with pytest.raises(ValueError, match="predict"):  # even the exact ones are no use
            _ = ours.coefficients
    else:
        bar = min(exact.digits(theirs.convert().coef, coefficients) - 1, 12)
        assert exact.digits(ours.coefficients, coefficients) >= bar
    assert ours.rms == approx(np.sqrt(np.mean((y - values) ** 2)), rel=1e-6)


@pytest.mark.parametrize("degree", [0, 1, 2, 5, 9])
@pytest.mark.parametrize("n", [10, 257, 1030, 140_000])
def test_weighted_fit_matches_numpy(rng, degree, n):
    x, weights = np.sort(rng.uniform(-2, 5, n)), rng.uniform(0.1, 3, n)
    y = np.cos(x) + rng.normal(0, 0.1, n)
    ours = ff.fit_polynomial(x, y, degree, weights=weights)
    theirs = Polynomial.fit(x, y, degree, w=np.sqrt(weights))
    np.testing.assert_allclose(ours.predict(x), theirs(x), atol=1e-8)
    np.testing.assert_allclose(ours.polynomial(x), theirs(x), atol=1e-8)
    rms = np.sqrt(np.average(ours.residuals(x, y) ** 2, weights=weights))
    assert (ours.rms, ours.n, ours.degree) == approx((rms, n, degree), abs=1e-8)


@pytest.mark.parametrize("scale", [1e-300, 1e-150, 1e150, 1e300])
def test_extreme_magnitudes(scale):
    x = np.arange(1.0, 9)
    fit = ff.fit_polynomial(x * scale, x * x * scale, 2, weights=np.full(8, scale))
    assert fit.predict(10 * scale) == approx(100 * scale, rel=1e-13, abs=0)


def test_missing_points_and_pickles():
    x, y = np.arange(6), np.array([0, 1, np.nan, 9, 16, 25])
    with pytest.raises(ValueError, match="y holds NaN at index 2"):
        ff.fit_polynomial(x, y, 2)
    fit = pickle.loads(pickle.dumps(ff.fit_polynomial(x, y, 2, nan_policy="omit")))
    assert fit.n == 5
    assert fit.coefficients == approx([0, 0, 1], abs=1e-13)
    assert fit.predict([[2, 7]]) == approx(np.array([[4, 49]]))
    assert ff.fit_polynomial([3, 3], [1, 2], 0).coefficients == approx([1.5])
    with pytest.raises(AttributeError):
        fit.rms = 0


def test_coefficients_beyond_float64_are_refused():
    steps = np.arange(5.0)
    fit = ff.fit_polynomial(1e-200 * steps, steps**2, 2)  # y = 1e400 x^2
    assert fit.predict(3e-200) == approx(9)
    with pytest.raises(ValueError, match="power 2 lies outside the range of float64"):
        _ = fit.coefficients


@pytest.mark.parametrize(
    ("x", "degree", "error", "cause"),
    [
        ([], 0, ff.DegenerateError, "empty"),
        ([1, 2, 2, 1, 3], 3, ff.DegenerateError, "4 distinct"),
        ([0, 1e-20, 2e-20, 1], 3, ff.DegenerateError, "bunched"),
        ([1, 2, 3], -1, ValueError, "at least 0"),
        ([1, 2, 3], 101, ValueError, "at most 100"),
        ([1, 2, 3], 1.5, TypeError, "integer"),
    ],
)
def test_bad_input(x, degree, error, cause):
    with pytest.raises(error, match=cause):
        ff.fit_polynomial(x, x, degree)


def test_coefficients_are_usable_or_refused():
    x = np.linspace(3500, 5900, 2500)
    y = np.sin(x / 300) + np.exp(-(((x - 4000) / 200) ** 2))
    refused = []
    for degree in range(41):
        fit = ff.fit_polynomial(x, y, degree)
        try:
            assert np.abs(polyval(x, fit.coefficients) - fit.predict(x)).max() < 2 * fit.rms + 1e-3
        except ValueError as error:
            assert "predict" in str(error)
            refused.append(degree)
    assert 12 < refused[0] <= 25
    assert ff.fit_polynomial(x, 1e15 + 0 * x, 0).coefficients == approx([1e15])


@pytest.mark.parametrize("degree", [0, 1, 4])
@pytest.mark.parametrize("weighting", ["", "weights", "sigma_y"])
def test_errors_match_statsmodels(rng, degree, weighting):
    x, y, sigmas = rng.uniform(-1, 3, 40), rng.normal(size=40), rng.uniform(1, 3, 40)
    options = {"": {}, "weights": {"weights": sigmas**-2}, "sigma_y": {"sigma_y": sigmas}}[
        weighting
    ]
    known = {"cov_type": "fixed scale"} if weighting == "sigma_y" else {}
    model = sm.WLS(y, np.vander(x, degree + 1, True), sigmas**-2 if weighting else 1).fit(**known)
    band = model.get_prediction(np.vander(at := [0, 2, 5], degree + 1, True), weights=np.full(3, 2))
    many = pickle.loads(pickle.dumps(ff.fit_polynomials(x, [-y, y], degree, **options)))
    assert many.predict_interval(at)[1] == approx(band.conf_int(), rel=1e-9)
    assert many.covariance[0] == approx(model.cov_params(), rel=1e-10)
    for fit in pickle.loads(pickle.dumps(ff.fit_polynomial(x, y, degree, **options))), many[1]:
        assert fit.covariance == approx(model.cov_params(), rel=1e-10)
        assert fit.confidence_interval(0.9).coefficients == approx(model.conf_int(0.1), rel=1e-9)
        assert fit.predict_interval(at) == approx(band.conf_int(), rel=1e-9)
        assert (fit.chi2, fit.dof) == approx((model.ssr, model.df_resid))
        noise = 1 if known else model.scale
        width = np.ptp(fit.predict_interval(at, kind="new", weights=2), axis=1)
        assert width / np.ptp(band.conf_int(), axis=1) == approx(
            np.sqrt(1 + noise / 2 / band.var_pred_mean)
        )


@pytest.mark.parametrize("n", [5, 30, 2100])
@pytest.mark.parametrize("shift", [0, 2**60])
def test_each_row_equals_the_single_fit(rng, n, shift):
    x, y = shift + np.arange(n) * 1024, rng.normal(size=(3, 4, n)) + 1e6
    y[0, 1, 2] = y[0, 2] = np.nan
    y[1, 0], y[1, 1], y[1, 2] = 7, 1e-200 * y[1, 1], 1e200 * y[1, 2]
    fits = ff.fit_polynomials(x, y, 2, nan_policy="omit")
    assert np.flatnonzero(fits.status).tolist() == [2]
    assert np.isnan(fits.predict_interval(x[:2])[0, 2]).all()
    for row in zip(*np.nonzero(fits.status == 0), strict=True):
        one = ff.fit_polynomial(x, y[row], 2, nan_policy="omit")
        assert fits.predict(x)[row] == approx(one.predict(x), rel=1e-14, abs=0)
        assert (fits.rms[row], fits.n[row]) == approx((one.rms, one.n), rel=1e-9, abs=0)
        assert fits[row].predict_interval(x[1]) == approx(one.predict_interval(x[1]), 1e-13, 0)
    with pytest.raises(ValueError, match="y holds NaN at index 2 of group 0, 1"):
        ff.fit_polynomials(x, y, 2)


def test_every_layout_of_a_batch(rng):
    x, y = np.linspace(0, 1, 9), rng.normal(size=(9, 3))
    wanted = np.polyfit(x, y, 2)[::-1].T
    flat = np.repeat(x, 3), y.ravel()
    labelled = ff.fit_polynomials(*flat, 2, groups=(labels := list("abc") * 9))
    for fits in (
        labelled,
        ff.fit_polynomials(x, y.astype(">f8"), 2, axis=0),
        ff.fit_polynomials(np.tile(x, 3), y.T.ravel(), 2, offsets=[0, 9, 18, 27]),
        ff.fit_polynomials([x, x, [*x, 5]], [*y.T[:2], [*y[:, 2], np.nan]], 2, nan_policy="omit"),
        ff.fit_polynomials([*x, 2], np.ma.masked_equal([*y, [9, 9, 9]], 9).T, 2),
    ):
        assert fits.coefficients == approx(wanted)
    assert labelled.by_key("b").coefficients == approx(wanted[1])
    assert labelled.to_dict()["c2"] == approx(wanted[:, 2])
    rests = y - polyval(x, wanted.T).T
    assert labelled.residuals(*flat, groups=labels) == approx(rests.ravel())
    assert labelled.residuals(x, y, axis=0) == approx(rests)
    assert repr(labelled[1:]) == "PolynomialFits(2, degree=2)"


def test_coefficients_that_cancel_in_a_batch(rng):
    x, y = np.arange(20.0), np.arange(20.0) ** 5
    assert np.isnan(ff.fit_polynomials([x, x + 1e9], y, 5).coefficients[:, 0]).tolist() == [0, 1]
    with pytest.raises(ValueError, match="predict"):
        _ = ff.fit_polynomials(x + 1e9, [y, y], 5).coefficients


def curves(rng, count, n, degree, share):
    """Return x, series with unit noise of which a share is thrown far off, and the true curves."""
    x = np.sort(rng.uniform(-1, 1, n))
    truth = np.polynomial.chebyshev.chebval(x, 20 * rng.normal(size=(degree + 1, count)))
    throws = rng.choice([-1, 1, 1, 1], truth.shape) * rng.uniform(15, 200, truth.shape)
    is_wild = rng.permuted(np.broadcast_to(np.arange(n) < share * n, truth.shape), axis=1)
    return x, truth + rng.normal(size=truth.shape) + throws * is_wild, truth, is_wild


@pytest.mark.parametrize(("n", "degree", "share"), [(30, 2, 0.2), (200, 3, 0.4), (3000, 6, 0.3)])
def test_robust_curves_are_found(rng, n, degree, share):
    x, y, truth, is_wild = curves(rng, 60, n, degree, share)
    fits = ff.fit_polynomials(x, y, degree, robust=True)
    assert np.mean(np.abs(fits.predict(x) - truth).mean(axis=1) < 1) >= 0.9
    assert np.mean(fits.inliers != is_wild) > 0.98
    one = ff.fit_polynomial(x, y[0], degree, robust=True)
    assert np.array_equal(one.inliers, fits.inliers[0])
    assert np.array_equal(one.inliers, np.abs(one.residuals(x, y[0])) <= one.threshold)
    refit = ff.fit_polynomial(x[one.inliers], y[0, one.inliers], degree)
    assert one.coefficients == approx(refit.coefficients)


@pytest.mark.parametrize("n", [12, 40, 400])
def test_a_robust_fit_costs_clean_points_little(rng, n):
    x, y, truth, _ = curves(rng, 300, n, 2, 0)
    fits = ff.fit_polynomials(x, y, 2, robust=True)
    low, high = np.moveaxis(fits.predict_interval(x), -1, 0)
    assert fits.inliers.mean() > 0.98
    assert np.mean((low < truth) & (truth < high)) > 0.9


@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (2**60, 1), (0, 1e-150), (0, 1e150)])
def test_robust_on_exact_points(shift, scale):
    steps = np.arange(40)
    y = np.ma.array(0.1 * scale * (steps - 7) ** 2, mask=steps == 9)
    y[[0, 20, 39]], y[5] = 999 * scale, np.nan
    fit = ff.fit_polynomial(shift + steps, y, 2, robust=True, nan_policy="omit")
    assert np.flatnonzero(~pickle.loads(pickle.dumps(fit)).inliers).tolist() == [0, 5, 9, 20, 39]


def test_robust_in_sigmas_and_in_groups(rng):
    x, sigmas = np.arange(60.0), np.tile([0.01, 10], 30)
    y = x * x + sigmas * rng.uniform(-1, 1, 60)
    y[[4, 5]] += 2
    for threshold in None, 4:
        fit = ff.fit_polynomial(x, y, 2, sigma_y=sigmas, robust=True, threshold=threshold)
        assert np.flatnonzero(~fit.inliers).tolist() == [4]
    assert fit.threshold == approx(4)
    fits = ff.fit_polynomials(x, y, 2, groups=x % 2, robust=True)
    assert np.flatnonzero(~fits.inliers).tolist() == [4]
    with pytest.raises(ff.DegenerateError, match="within the threshold"):
        ff.fit_polynomial(x, y, 2, robust=True, threshold=1e-20)
    with pytest.raises(ValueError, match="needs robust"):
        ff.fit_polynomial(x, y, 2, threshold=1)


def test_a_majority_on_too_few_x_still_gives_a_curve():
    x, y = [0] * 20 + [1] * 20 + [2, 2, 3, 3], [0] * 40 + [5, 50, 9, 90]
    fit = ff.fit_polynomial(x, y, 2, robust=True)
    assert fit.coefficients == approx(
        ff.fit_polynomial(np.array(x)[fit.inliers], np.array(y)[fit.inliers], 2).coefficients
    )
    assert fit.inliers[:40].all()


def test_a_failed_row_has_coefficients_of_nan():
    failed = ff.fit_polynomials([[1, 1, 1], [0, 1, 2]], [1, 2, 4], 1)[0]
    assert np.isnan(failed.coefficients).all()
    assert np.isnan(failed.to_dict()["c1"])


def test_a_bad_threshold_is_reported_as_it_was_given():
    x = np.arange(8.0)
    with pytest.raises(ValueError, match=r"not -1$"):
        ff.fit_polynomial(x, x, 1, sigma_y=2.0, robust=True, threshold=-1)
    with pytest.raises(TypeError, match="threshold must be a number"):
        ff.fit_polynomial(x, x, 1, robust=True, threshold="1")


def test_a_missing_sigma_is_named():
    x, sigmas = np.arange(6.0), [1, 1, np.nan, 1, 1, 1]
    with pytest.raises(ValueError, match="sigma_y holds NaN"):
        ff.fit_polynomial(x, x**2, 2, sigma_y=sigmas)
    assert ff.fit_polynomial(x, x**2, 2, sigma_y=sigmas, nan_policy="omit").n == 5


def test_powers_that_overflow_are_refused():
    x = np.linspace(-1, 1, 30)
    y = 5e307 * np.polynomial.chebyshev.chebval(x, [0, 0, 0, 0, 1, 1, 1, -1])
    fit = ff.fit_polynomial(x, y, 7)
    with pytest.raises(ValueError, match="outside the range of float64"):
        _ = fit.polynomial
