"""Lines with errors in both axes."""

import clouds
import exact
import numpy as np
import pytest
import reference
import twins
from pytest import approx

import fastfit as ff


def test_pearson_york(data):
    table = reference.table(data, "york/pearson_york")
    sigmas = {"sigma_x": table["wx"] ** -0.5, "sigma_y": table["wy"] ** -0.5}
    line = ff.fit_line(table["x"], table["y"], **sigmas)
    assert exact.digits(line.slope, -0.48053340744620) >= 12
    assert exact.digits(line.intercept, 5.47991022403286) >= 12
    assert line.chi2 / line.dof == approx(1.483294, abs=1e-6)
    assert (line.intercept_stderr, line.slope_stderr) == approx((0.29497, 0.05799), abs=1e-5)


def test_amen_correlated(data):
    table = reference.table(data, "york/amen2012_correlated")
    sx, sy = np.sqrt(table["var_x"]), np.sqrt(table["var_y"])
    correlation = table["cov_xy"] / (sx * sy)
    line = ff.fit_line(table["x"], table["y"], sigma_x=sx, sigma_y=sy, correlation=correlation)
    assert exact.digits(line.slope, 1.1762288806682) >= 12
    assert exact.digits(line.intercept, -21.9553309045508) >= 12


@pytest.mark.parametrize("decades", [0.5, 1.5, 3])
@pytest.mark.parametrize("most_correlation", [0, 0.95])
def test_no_angle_is_better(rng, decades, most_correlation):
    angles = np.linspace(-np.pi / 2, np.pi / 2, 4001)
    for _ in range(150):
        n = rng.integers(3, 14)
        x, y = rng.normal(size=(2, n))
        sx, sy = 10 ** rng.uniform(-decades, 0, (2, n))
        correlation = rng.uniform(-1, 1, n) * most_correlation
        line = ff.fit_line(x, y, sigma_x=sx, sigma_y=sy, correlation=correlation)
        errors = x, y, sx, sy, correlation
        assert line.chi2 == approx(twins.york_chi2(np.array(line.angle), *errors), rel=1e-8)
        assert line.chi2 <= twins.york_chi2(angles, *errors).min() * (1 + 1e-9)


@pytest.mark.parametrize("correlation", [0.0, -0.6])
@pytest.mark.parametrize("through", [None, (3, 4)])
def test_deming_is_york_with_equal_sigmas(rng, correlation, through):
    x, y = clouds.noisy_line(rng, 1500, noise=8)
    shared = {"correlation": correlation, "through": through}
    deming = ff.fit_line(x, y, sigma_x=2, sigma_y=5, **shared)
    york = ff.fit_line(x, y, sigma_x=np.full(1500, 2), sigma_y=np.full(1500, 5), **shared)
    assert (deming.method, york.method) == ("deming", "york")
    for field in ("slope", "intercept", "chi2", "rms", "covariance"):
        assert getattr(york, field) == approx(getattr(deming, field), rel=1e-10)
    if not (correlation or through):
        assert deming.slope == approx(twins.line(x / 2, y / 5)[0] * 2.5, rel=1e-12)
        assert deming.rms == approx(np.sqrt(np.mean(deming.residuals(x, y) ** 2)), rel=1e-12)


def test_a_sigma_left_out_is_zero(rng):
    x, y = clouds.noisy_line(rng, 30, noise=9)
    sigma = rng.uniform(1, 3, 30)
    assert ff.fit_line(x, y, sigma_y=sigma).slope == approx(twins.line(x, y, "ols", sigma**-2)[0])
    assert 1 / ff.fit_line(x, y, sigma_x=sigma).slope == approx(
        twins.line(y, x, "ols", sigma**-2)[0]
    )
    assert ff.fit_line(x, y, sigma_x=0 * x, sigma_y=sigma).slope == approx(
        ff.fit_line(x, y, sigma_y=sigma).slope, rel=1e-12
    )


@pytest.mark.parametrize(("sx", "sy"), [(1e-150, 1e-150), (1e150, 1e150), (1e-9, 1e20), (3, 1e-40)])
def test_units_do_not_matter(rng, sx, sy):
    x, y = clouds.noisy_line(rng, 40)
    sigma_x, sigma_y = rng.uniform(0.2, 2, (2, 40))
    line = ff.fit_line(x, y, sigma_x=sigma_x, sigma_y=sigma_y)
    other = ff.fit_line((x + 1e4) * sx, y * sy, sigma_x=sigma_x * sx, sigma_y=sigma_y * sy)
    found = other.slope * sx / sy, other.slope_stderr * sx / sy, other.chi2
    assert found == approx((line.slope, line.slope_stderr, line.chi2), rel=1e-10)


def test_exact_level_and_vertical_lines():
    sigma = np.array([1, 2, 0.5, 3])
    vertical = ff.fit_line([2] * 4, [0, 1, 2, 5], sigma_x=sigma, sigma_y=1)
    assert (vertical.angle, vertical.point[0], vertical.chi2) == (np.pi / 2, 2, 0)
    assert ff.fit_line([0, 1, 2, 5], [2] * 4, sigma_x=1, sigma_y=sigma).slope == 0
    with pytest.raises(ff.DegenerateError, match="x is constant"):
        ff.fit_line([2] * 4, [0, 1, 2, 5], sigma_y=sigma)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sigma_y": [1, -1, 1]}, "sigma_y must not be negative.* index 1"),
        ({"sigma_x": [1, 1, np.nan], "sigma_y": 1}, "sigma_x holds NaN at index 2"),
        ({"sigma_x": [1, 0, 1], "sigma_y": [1, 0, 1]}, "both zero at index 1"),
        ({"sigma_x": 1, "sigma_y": 1, "correlation": 1}, "between -1 and 1"),
        ({"sigma_y": 1, "correlation": 0.5}, "needs both"),
        ({"sigma_y": 1, "weights": [1, 1, 1]}, "either weights or sigmas"),
        ({"sigma_x": 1, "method": "ols"}, "contradicts"),
        ({"sigma_y": [1, 2]}, "length"),
        ({"through": (1, 2, 3)}, "one point"),
        ({"through": (1, np.nan)}, "finite"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(ValueError, match=cause):
        ff.fit_line([0, 1, 2], [0, 1, 3], **options)


def test_denormal_sigmas_give_a_named_error_and_no_nan():
    with pytest.raises(ff.DegenerateError, match="outside the range of float64"):
        ff.fit_line([8.15159e-320, 7.33213e-319], [2.72596e-319, 5.71698e-319], sigma_x=5e-324)
