import pickle

import exact
import numpy as np
import ovals
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ovals import parameters
from pytest import approx

import fastfit as ff

METHODS = ["geometric", "taubin", "direct"]
every_method = pytest.mark.parametrize("method", METHODS)
TRUTH = (3, -2, 10, 4, 0.5)
TURN = np.linspace(0, 2 * np.pi, 24, endpoint=False)


def test_the_published_example():
    """Gander, Golub and Strebel, "Least-squares fitting of circles and ellipses" (1994)."""
    ellipse = ff.fit_ellipse([1, 2, 5, 7, 9, 3, 6, 8], [7, 6, 8, 7, 5, 7, 2, 4])
    assert parameters(ellipse) == approx([2.6996, 3.8160, 6.5187, 3.0319, 0.3596], abs=5e-5)
    assert ellipse.chi2 == approx(1.373306, abs=5e-7)


@pytest.mark.parametrize(
    ("truth", "noise", "degrees"),
    [(TRUTH, 0.1, 360), (TRUTH, 0.05, 180), (TRUTH, 0.002, 90), ((0, 0, 50, 2, -1), 0.01, 360)],
)
def test_the_optimum_against_mpmath(rng, truth, noise, degrees):
    points = ovals.noisy(rng, truth, 30, noise, degrees)
    found = parameters(ff.fit_ellipse(points))
    assert found == approx(exact.ellipse(*points.T, found), rel=1e-11, abs=1e-11)


@pytest.mark.parametrize("method", ["taubin", "direct"])
@pytest.mark.parametrize("degrees", [360, 150])
@pytest.mark.parametrize("n", [7, 50, 3000])
def test_algebraic_fits_against_numpy(rng, method, degrees, n):
    points = ovals.noisy(rng, TRUTH, n, 0.02, degrees)
    ellipse = ff.fit_ellipse(points, method=method)
    assert parameters(ellipse) == approx(getattr(ovals, method)(*points.T), rel=1e-8, abs=1e-8)
    assert ellipse.chi2 == approx(np.sum(ellipse.residuals(points) ** 2), rel=1e-9)


@every_method
@given(st.floats(-4, 4), st.floats(0.01, 0.99), st.sampled_from([5, 6, 24, 2500]))
def test_exact_points_at_every_turn(method, angle, ratio, n):
    points = ovals.rim((3, -2, 10, 10 * ratio, angle), np.arange(n) * 2 * np.pi / n)
    ellipse = ff.fit_ellipse(points, method=method)
    assert (*ellipse.center, *ellipse.axes) == approx((3, -2, 10, 10 * ratio), abs=1e-10)
    assert -np.pi / 2 < ellipse.angle <= np.pi / 2
    assert np.sin(ellipse.angle - angle) == approx(0, abs=1e-10)
    assert ellipse.rms < 1e-11


@every_method
@pytest.mark.parametrize("quarter", range(-2, 4))
def test_level_and_upright_have_one_angle(method, quarter):
    ellipse = ff.fit_ellipse(ovals.rim((3, -2, 10, 4, quarter * np.pi / 2), TURN), method=method)
    assert ellipse.angle == approx(np.pi / 2 * (quarter % 2), abs=1e-14)


@every_method
@pytest.mark.parametrize("gap", [0, 1e-13, 1e-9, 1e-5])
def test_nearly_and_exactly_a_circle(method, gap):
    ellipse = ff.fit_ellipse(ovals.rim((1, 2, 5 + gap, 5, 1), TURN + 0.1), method=method)
    assert (*ellipse.center, *ellipse.axes) == approx((1, 2, 5 + gap, 5), abs=1e-13)
    assert ellipse.axes[0] >= ellipse.axes[1]
    if gap != 1e-13:
        assert ellipse.angle == approx(1 if gap else 0, abs=1e-4)


@every_method
@pytest.mark.parametrize("n", [12, 1000, 100_000])
def test_shifting_and_scaling_move_the_answer(rng, method, n):
    points = np.rint(ovals.noisy(rng, TRUTH, n, 0.05, 250) * 2**16) / 2**16
    near = ff.fit_ellipse(points, method=method)
    far = ff.fit_ellipse(points + 2.0**30, method=method)
    assert (*far.axes, far.angle, far.rms) == approx((*near.axes, near.angle, near.rms), rel=1e-11)
    assert far.center - 2.0**30 == approx(near.center, abs=3e-7)
    for scale in (1e-140, 1e140):
        scaled = ff.fit_ellipse(points * scale, method=method)
        assert parameters(scaled) / ([scale] * 4 + [1]) == approx(parameters(near), rel=1e-10)
        assert scaled.axes_stderr / scale == approx(near.axes_stderr, rel=1e-6)
        assert scaled.angle_stderr == approx(near.angle_stderr, rel=1e-6)


@every_method
def test_weights_count_as_repeats(rng, method):
    points, repeats = ovals.noisy(rng, TRUTH, 37, 0.1), rng.integers(0, 4, 37)
    weighted = ff.fit_ellipse(points, weights=repeats, method=method)
    repeated = ff.fit_ellipse(np.repeat(points, repeats, axis=0), method=method)
    assert parameters(weighted) == approx(parameters(repeated), rel=1e-11)
    assert weighted.rms == approx(repeated.rms, rel=1e-10)


@pytest.mark.parametrize("minor", [10, 9.999, 4, 0.3])
def test_residuals_are_true_distances_everywhere(rng, minor):
    truth = (0, 0, 10, minor, 0)
    ellipse = ff.fit_ellipse(ovals.rim(truth, TURN))
    on_axis = np.column_stack([np.linspace(-12, 12, 49), np.zeros(49)])
    cusp = [(10 - minor**2 / 10, height) for height in (0, 1e-12, 1e-6)]
    points = np.vstack([rng.uniform(-15, 15, (60, 2)), on_axis, on_axis[:, ::-1], cusp, [(1e9, 3)]])
    dense = ovals.rim(truth, np.linspace(0, 2 * np.pi, 200_001))
    nearest = np.array([np.hypot(*(dense - point).T).min() for point in points])
    inside = np.hypot(*(points / (10, minor)).T) < 1
    assert ellipse.residuals(points) == approx(np.where(inside, -nearest, nearest), abs=2e-5)
    assert np.isnan(ellipse.residuals([np.nan, 0], [0, np.nan])).all()


@pytest.mark.parametrize("degrees", [180, 270, 360])
def test_intervals_cover(rng, degrees):
    stack = np.array([ovals.noisy(rng, TRUTH, 40, 0.02, degrees) for _ in range(8000)])
    intervals = ff.fit_ellipses(stack).confidence_interval()
    assert list(intervals) == ["center_x", "center_y", "axes_major", "axes_minor", "angle"]
    for value, (name, interval) in zip(TRUTH, intervals.items(), strict=True):
        assert 0.94 <= np.mean((interval[:, 0] < value) & (value < interval[:, 1])) <= 0.96, name


def test_covariance_is_that_of_the_distances(rng):
    points = ovals.noisy(rng, TRUTH, 30, 0.05, 200)
    ellipse = ff.fit_ellipse(points)
    rows = [exact.ellipse_distance(*point, *parameters(ellipse))[0] for point in points]
    jacobian = np.array(rows, float)
    expected = np.linalg.inv(jacobian.T @ jacobian) * ellipse.chi2 / ellipse.dof
    assert ellipse.covariance == approx(expected, rel=1e-4)


X = np.linspace(-2, 2, 41)


@every_method
@pytest.mark.parametrize(
    ("x", "y", "cause"),
    [
        (X[:4], X[:4] ** 2, "at least 5"),
        (0 * X + 1, 0 * X, "identical"),
        (X, 0.3 * X + 1, "collinear"),
        ([0, 1, 1, 0] * 3, [0, 0, 1, 2] * 3, "five distinct"),
        (X, X * X, "parabola"),
        (np.sinh(X), np.cosh(X), "hyperbola"),
        (np.r_[X, X], np.repeat([0, 1], 41), "parabola"),
        (np.r_[X, 0 * X], np.r_[0 * X, X], "hyperbola"),
    ],
)
def test_points_that_fix_no_ellipse(method, x, y, cause):
    with pytest.raises(ff.DegenerateError, match=cause):
        ff.fit_ellipse(x, y, method=method)


@every_method
@pytest.mark.parametrize("n", [12, 41, 400])
@pytest.mark.parametrize("curve", [lambda x: 0.3 * x, np.square, lambda x: np.hypot(1, x)])
def test_noisy_open_curves_give_no_needle_and_no_giant(rng, method, n, curve):
    x = np.linspace(-2, 2, n)
    stack = np.column_stack([x, curve(x)]) + rng.normal(0, 0.005, (200, n, 2))
    assert np.mean(ff.fit_ellipses(stack, method=method).status == ff.Status.DEGENERATE) >= 0.98


@pytest.mark.parametrize(("degrees", "noise"), [(360, 0.5), (180, 0.1), (90, 0.005)])
def test_real_arcs_are_not_refused(rng, degrees, noise):
    stack = np.array([ovals.noisy(rng, TRUTH, 60, noise, degrees) for _ in range(500)])
    fits = {method: ff.fit_ellipses(stack, method=method) for method in METHODS}
    assert np.mean(fits["geometric"].status == ff.Status.OK) >= 0.99
    for method in ("taubin", "direct"):
        assert not np.any(fits["geometric"].rms > fits[method].rms * (1 + 1e-12))


def test_batches_pickles_and_options(rng):
    contours = [ovals.noisy(rng, TRUTH, n, 0.05).astype(np.float32) for n in (30, 3, 2000)]
    ellipses = pickle.loads(pickle.dumps(ff.fit_ellipses(contours)))
    assert ellipses.status.tolist() == [0, ff.Status.TOO_FEW_POINTS, 0]
    assert [ellipses[0], ellipses[2]] == [ff.fit_ellipse(contours[0]), ff.fit_ellipse(contours[2])]
    assert pickle.loads(pickle.dumps(ellipses[0])) == ellipses[0]
    assert np.asarray(ellipses)[2] == approx(TRUTH, abs=0.02)
    with pytest.raises(ValueError, match="method must be one of"):
        ff.fit_ellipse(contours[0], method="hyper")
    with pytest.raises(ValueError, match="NaN at index 1"):
        ff.fit_ellipse(X, np.where(X[1] == X, np.nan, X))
