"""Circle fits against published values, mpmath and the NumPy twins."""

import clouds
import exact
import numpy as np
import pytest
import reference
import twins
from clouds import arc, parameters
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.optimize import minimize

import fastfit as ff

# Gander, Golub and Strebel (1994); the algebraic answers are Chernov's (2010), Kasa's computed.
SIX_POINTS = [[1, 7], [2, 6], [5, 8], [7, 7], [9, 5], [3, 7]]
SIX_ANSWERS = {
    "geometric": (4.739782, 2.983533, 4.714226),
    "taubin": (4.613933, 2.795209, 4.879213),
    "pratt": (4.615482, 2.807354, 4.911302),
    "hyper": (4.615482, 2.807354, 4.827575),
    "kasa": (4.742331, 3.835123, 4.108762),
}
every_method = pytest.mark.parametrize("method", SIX_ANSWERS)


def squares(points, centre, radius=None):
    distances = np.hypot(*np.moveaxis(points - np.asarray(centre)[..., None, :], -1, 0))
    return ((distances - (radius or distances.mean(-1, keepdims=True))) ** 2).sum(-1)


def least_squares_anywhere(points, radius=None):
    """Search a wide grid of centres, and polish the best."""
    reach = np.ptp(points, axis=0).max() * np.sinh(np.linspace(-4, 4, 121)) / 4
    grid = points.mean(0) + np.stack(np.meshgrid(reach, reach), -1).reshape(-1, 2)
    start = grid[squares(points, grid, radius).argmin()]
    return minimize(lambda centre: squares(points, centre, radius), start).fun


@every_method
def test_published_example(method):
    circle = ff.fit_circle(SIX_POINTS, method=method)
    assert parameters(circle) == approx(SIX_ANSWERS[method], abs=1e-6)
    assert circle.rms == approx(np.sqrt(np.mean(circle.residuals(SIX_POINTS) ** 2)), rel=1e-12)


def test_nist_circles(data):
    sets = reference.nist_circles(data)
    assert len(sets) == 30
    for points, truth in sets:
        circle = ff.fit_circle(points)
        assert exact.digits(circle.center, truth[:2]) >= 12
        assert exact.digits(circle.radius, truth[2]) >= 12


def test_chernovs_w_passes_through_a_line():
    points = np.array([[0, 2], [1, -1.001], [-1, -1.001], [10, 0.001], [-10, 0.001]])
    circle = ff.fit_circle(points)
    assert parameters(circle) == approx(exact.circle(*points.T, [0, -3283.3]), rel=1e-9, abs=1e-7)
    assert (circle.radius, circle.rms) == approx((3283.3, 1.09579), rel=2e-5)


@pytest.mark.parametrize("degrees", [360, 90, 30, 10, 2])
@pytest.mark.parametrize("noise", [0, 1e-9, 1e-3, 0.02])
def test_arcs_reach_the_true_minimum(rng, degrees, noise):
    points = arc(10, -20, 100, 33 + rng.uniform(0, degrees, 25)) + rng.normal(0, noise, (25, 2))
    circle = ff.fit_circle(points)
    truth = exact.circle(*points.T, circle.center)
    assert parameters(circle) == approx(truth, rel=1e-9)
    assert circle.rms == approx(np.sqrt(squares(points, truth[:2]) / 25), rel=1e-3, abs=1e-13)
    assert circle.chi2 <= squares(points, [10, -20]) + 1e-25


@every_method
@pytest.mark.parametrize("n", [5, 6, 7, 130, 1025, 70_001])
@pytest.mark.parametrize("weighted", [False, True])
def test_matches_the_twins(rng, method, n, weighted):
    points, _, truth = clouds.circle_scene(rng, n, degrees=200)
    points = points[np.argsort(points[:, 0])]  # so that blocks differ
    weights = rng.uniform(0.1, 5, n) if weighted else None
    if method == "geometric":
        expected = twins.geometric_circle(*points.T, truth, weights)
    else:
        expected = twins.algebraic_circle(*points.T, method, weights)
    assert parameters(ff.fit_circle(points, method=method, weights=weights)) == approx(
        expected, rel=1e-10
    )


@pytest.mark.parametrize("radius", [None, 0.3, 2.0])
def test_shapeless_clouds_reach_the_global_minimum(rng, radius):
    for _ in range(60):
        points = rng.random((rng.integers(4, 15), 2)) * [1, rng.uniform(0.1, 1)]
        found = ff.fit_circle(points, radius=radius).chi2
        assert found <= least_squares_anywhere(points, radius) * (1 + 1e-8)


def test_a_point_on_the_centre_is_no_trap():
    points = np.array([[1, 0], [0, 1], [-1, 0], [0, -1], [0, 0.0]])
    assert ff.fit_circle(points).chi2 == approx(least_squares_anywhere(points), rel=1e-8)


@pytest.mark.parametrize("degrees", [5, 20, 120, 360])
def test_fixed_radius_avoids_the_mirror_image(rng, degrees):
    for _ in range(20):
        points = arc(3, 4, 50, rng.uniform(0, 360) + np.linspace(0, degrees, 15))
        points += rng.normal(0, 0.05, points.shape)
        circle = ff.fit_circle(points, radius=50)
        assert (circle.radius, circle.radius_stderr, circle.dof) == (50, 0, 13)
        assert parameters(circle) == approx(exact.circle(*points.T, circle.center, 50), abs=1e-9)
        for side in ([3, 4], 2 * points.mean(0) - [3, 4]):
            rival = minimize(lambda centre: squares(points, centre, 50), side).fun  # noqa: B023
            assert circle.chi2 <= rival * (1 + 1e-9)


def test_radius_bounds():
    free = ff.fit_circle(SIX_POINTS)
    assert ff.fit_circle(SIX_POINTS, radius=(1, 5)) == free
    assert ff.fit_circle(SIX_POINTS, radius=(None, np.inf)) == free
    for bounds, held in (((5.5, 9), 5.5), ((0, 3.1), 3.1), ([6, None], 6)):
        circle = ff.fit_circle(SIX_POINTS, radius=bounds)
        assert circle.radius == held
        assert circle.center == approx(ff.fit_circle(SIX_POINTS, radius=held).center)


@pytest.mark.parametrize("radius", [0, -1, np.nan, np.inf, (2, 1), (-1, 2), (1, 2, 3), "big"])
def test_bad_radius(radius):
    with pytest.raises((ValueError, TypeError), match="radius"):
        ff.fit_circle(SIX_POINTS, radius=radius)


def test_algebraic_fits_cannot_hold_a_radius():
    with pytest.raises(ValueError, match="geometric"):
        ff.fit_circle(SIX_POINTS, radius=3, method="hyper")


@every_method
@pytest.mark.parametrize("dtype", ["f8", "f4"])
@pytest.mark.parametrize("n", [3, 8, 5000])
@pytest.mark.parametrize("step", [(3, 4), (0.1, 0.7), (0, 0.1), (1 / 3, 0), (1e-3, -np.pi)])
@pytest.mark.parametrize("offset", [0, 1e3 / 7])
def test_collinear_points(method, dtype, n, step, offset):
    with pytest.raises(ff.DegenerateError, match="collinear"):
        ff.fit_circle((offset + np.arange(n)[:, None] * step).astype(dtype), method=method)


@pytest.mark.parametrize("method", ["geometric", "taubin", "hyper"])
def test_a_zigzag_is_best_fitted_by_a_line(method):
    with pytest.raises(ff.DegenerateError, match="straight line"):
        ff.fit_circle([-3, -1, 1, 3], [-0.1, 0.3, -0.3, 0.1], method=method)


@every_method
@given(st.integers(0, 2**32), st.integers(-290, 290), st.floats(-1e6, 1e6), st.floats(-3, 3))
def test_moving_the_points_moves_the_circle(method, seed, power, shift, turn):
    points = clouds.circle_scene(np.random.default_rng(seed), 30, degrees=150)[0]
    rotation = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    scale = 10.0**power
    circle = ff.fit_circle(points, method=method)
    moved = ff.fit_circle((points @ rotation + shift) * scale, method=method)
    assert moved.center / scale == approx(circle.center @ rotation + shift, abs=1e-7)
    for field in ("radius", "rms", "radius_stderr"):
        assert getattr(moved, field) / scale == approx(getattr(circle, field), rel=1e-6)
