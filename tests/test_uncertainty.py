"""Standard errors, covariances and confidence intervals."""

import clouds
import exact
import numpy as np
import pytest
import reference
from pytest import approx
from scipy import stats

import fastfit as ff
from fastfit._core.results.intervals import student_quantile

TRIALS = 20_000  # so a true 95% is seen within 0.4%


def coverage(results, **truths):
    intervals = results.confidence_interval()
    return [
        np.mean((intervals[name][:, 0] <= truth) & (truth <= intervals[name][:, 1]))
        for name, truth in truths.items()
    ]


def test_norris_errors(data):
    norris = reference.table(data, "nist_strd/norris")
    line = ff.fit_line(norris["x"], norris["y"], method="ols")
    assert exact.digits(line.slope_stderr, 0.429796848199937e-3) >= 12
    assert exact.digits(line.intercept_stderr, 0.232818234301152) >= 12
    assert exact.digits(line.r_squared, 0.999993745883712) >= 14


@pytest.mark.parametrize(
    ("name", "slope", "error"),
    [("noint1", 2.07438016528926, 0.0165289256198347), ("noint2", 8 / 11, 0.0420827318078432)],
)
def test_nist_lines_through_the_origin(data, name, slope, error):
    table = reference.table(data, f"nist_strd/{name}")
    line = ff.fit_line(table["x"], table["y"], method="ols", through=(0, 0))
    assert (line.slope, line.slope_stderr) == approx((slope, error), rel=1e-13)
    assert (line.intercept, line.intercept_stderr, line.dof) == (0, 0, len(table) - 1)


@pytest.mark.parametrize("method", ["ols", "orthogonal"])
def test_through_a_point_equals_mirrored_points(rng, method):
    points = np.column_stack(clouds.noisy_line(rng, 2000))
    line = ff.fit_line(points, method=method, through=(30, -9))
    mirrored = ff.fit_line(np.vstack([points, [60, -18] - points]), method=method)
    assert (line.slope, line.rms) == approx((mirrored.slope, mirrored.rms), rel=1e-12)
    assert line.point.tolist() == [30, -9]
    assert ff.fit_line([2], [5], method=method, through=(1, 1)).slope == 4
    assert ff.fit_line(points, method=method, through=(1e200, 2e200)).slope == approx(2)
    with pytest.raises(ff.DegenerateError, match="through"):
        ff.fit_line([1, 1], [2, 2], method=method, through=(1, 2))


def test_weighted_covariance_matches_polyfit(rng):
    x, y = clouds.noisy_line(rng, 40)
    weights = rng.uniform(0.1, 4, 40)
    for options, scaled in (({"weights": weights}, True), ({"sigma_y": weights**-0.5}, "unscaled")):
        line = ff.fit_line(x, y, method="ols", **options)
        fitted, covariance = np.polyfit(x, y, 1, w=np.sqrt(weights), cov=scaled)
        assert (line.slope, line.intercept) == approx(tuple(fitted), rel=1e-12)
        assert line.covariance == approx(covariance, rel=1e-11)
        assert line.chi2 == approx(weights @ line.residuals(x, y) ** 2, rel=1e-12)
        assert line.rms == approx(np.sqrt(line.chi2 / weights.sum()), rel=1e-12)
        assert line.angle_stderr == approx(line.slope_stderr / (1 + line.slope**2), rel=1e-12)


@pytest.mark.parametrize("method", ["geometric", "hyper"])
@pytest.mark.parametrize("degrees", [40, 360])
def test_circle_covariance_is_that_of_its_jacobian(rng, method, degrees):
    points = clouds.circle_scene(rng, 50, noise=0.05, degrees=degrees)[0]
    weights = rng.uniform(0.5, 2, 50)
    circle = ff.fit_circle(points, method=method, weights=weights)
    outward = (points - circle.center) / np.hypot(*(points - circle.center).T)[:, None]
    jacobian = np.column_stack([outward, np.ones(50)])
    expected = np.linalg.inv(jacobian.T * weights @ jacobian) * circle.chi2 / 47
    slack = 1e-6 if method == "geometric" else 0.02  # an algebraic fit's is right to first order
    assert circle.covariance == approx(expected, abs=slack * expected.max())
    errors = [*circle.center_stderr, circle.radius_stderr]
    assert errors == approx(np.sqrt(np.diag(circle.covariance)))


def test_no_degrees_of_freedom_gives_nan():
    for line in (ff.fit_line([1, 5], [2, 10], method=method) for method in ("ols", "orthogonal")):
        assert np.isnan([line.slope_stderr, line.intercept_stderr, line.angle_stderr]).all()
        assert np.isnan(line.confidence_interval().slope).all()
    circle = ff.fit_circle([0, 1, 2], [0, 1, 0])
    assert (circle.dof, np.isnan(circle.covariance).all()) == (0, True)


def test_vertical_line_has_an_angle_error_only():
    line = ff.fit_line([1, -1, -1, 1], [0, 10, 20, 30], method="orthogonal")
    assert line.slope == np.inf
    assert np.isnan(line.covariance).all()
    assert line.angle_stderr == approx(
        ff.fit_line([0, 10, 20, 30], [1, -1, -1, 1], method="orthogonal").angle_stderr
    )


@pytest.mark.parametrize("n", [10, 100])
@pytest.mark.parametrize("kind", ["ols", "orthogonal", "york", "deming"])
def test_line_intervals_cover(rng, n, kind):
    x = np.linspace(2, 12, n)
    y = 1 - 0.8 * x
    sigma_x, sigma_y = {
        "ols": (0, 0.5),
        "orthogonal": (0.4, 0.4),
        "deming": (0.1, 0.3),
        "york": rng.uniform(0.05, 0.3, (2, n)),
    }[kind]
    x, y = x + rng.normal(0, sigma_x, (TRIALS, n)), y + rng.normal(0, sigma_y, (TRIALS, n))
    sigmas = {"sigma_x": sigma_x, "sigma_y": sigma_y}
    lines = ff.fit_lines(x, y, **(sigmas if kind in ("york", "deming") else {"method": kind}))
    assert lines.method == kind
    shares = coverage(lines, slope=-0.8, intercept=1, angle=np.arctan(-0.8))
    assert shares == approx([0.95] * 3, abs=0.01)


@pytest.mark.parametrize("n", [10, 100])
@pytest.mark.parametrize("degrees", [60, 180, 350])
@pytest.mark.parametrize("method", ["geometric", "hyper"])
def test_circle_intervals_cover(rng, n, degrees, method):
    points = clouds.arc(3, -4, 10, np.linspace(10, 10 + degrees, n))
    circles = ff.fit_circles(points + rng.normal(0, 0.05, (TRIALS, n, 2)), method=method)
    assert coverage(circles, center_x=3, center_y=-4, radius=10) == approx([0.95] * 3, abs=0.01)


@pytest.mark.parametrize("dof", [1, 2, 3, 4, 9, 30, 499, 500, 10**6])
@pytest.mark.parametrize("level", [0.01, 0.6827, 0.95, 0.9999])
def test_student_quantile(dof, level):
    assert student_quantile(level, dof) == approx(stats.t.ppf((1 + level) / 2, dof), rel=1e-9)


def test_interval_of_one_line(rng):
    x, y = clouds.noisy_line(rng, 12)
    line, peer = ff.fit_line(x, y, method="ols"), stats.linregress(x, y)
    expected = stats.t.interval(0.9, 10, peer.slope, peer.stderr)
    assert line.confidence_interval(0.9).slope == approx(expected)
    assert line.r_squared == approx(peer.rvalue**2)
    with pytest.raises(ValueError, match="between 0 and 1"):
        line.confidence_interval(95)
