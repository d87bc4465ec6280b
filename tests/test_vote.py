"""Three-point circles, alone and by vote."""

import clouds
import numpy as np
import pytest
import twins
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import fastfit as ff


@given(st.integers(0, 2**32), st.sampled_from([1e-300, 1e-150, 1, 1e150, 1e300]))
def test_circle_through_three_points(seed, scale):
    rng = np.random.default_rng(seed)
    corners = clouds.arc(3, -4, 7, rng.uniform(0, 100, 3) + np.array([0, 120, 240])) * scale
    circle = ff.circle_through(*corners)
    assert clouds.parameters(circle) / scale == approx([3, -4, 7], abs=1e-12)
    assert circle.residuals(corners) / scale == approx(0, abs=1e-12)
    assert np.isnan(circle.radius_stderr)


@pytest.mark.parametrize(
    "corners",
    [
        [(0, 0), (1, 1), (2, 2)],
        [(0.1, 0.3), (0.2, 0.6), (0.3, 0.9)],
        [(1e9 + 0.1, 0.3), (1e9 + 0.2, 0.6), (1e9 + 0.3, 0.9)],
        [(1, 2), (1, 2), (5, 0)],
        [(0, 0)] * 3,
    ],
)
def test_collinear_corners(corners):
    with pytest.raises(ff.DegenerateError, match="collinear"):
        ff.circle_through(*corners)


def test_bad_corners():
    with pytest.raises(ValueError, match="r must be finite"):
        ff.circle_through((0, 0), (1, 0), (0, np.nan))
    with pytest.raises(ValueError, match="must not be masked"):
        ff.circle_through(np.ma.array([0, 0], mask=[1, 0]), (1, 0), (0, 1))
    with pytest.raises(ValueError, match="one point"):
        ff.circle_through((0, 0), (1, 0), (0, 1, 2))


@pytest.mark.parametrize(("n", "noise"), [(30, 0.2), (100, 0.5), (1000, 1.0), (3000, 0.01)])
def test_right_at_40_percent_outliers(rng, n, noise):
    right, votes = [], []
    for _ in range(300):
        points, _, truth = clouds.circle_scene(rng, n, 0.4, noise)
        circle = ff.vote_circle(points)
        right.append(np.abs(clouds.parameters(circle) - truth).max() < 2 * noise)
        votes.append(circle.votes)
    assert np.mean(right) >= 0.99
    assert 9 < np.mean(votes) < 16  # 50 * 0.6^3, and the outliers that fall on the circle


@pytest.mark.parametrize("threshold", [None, 1.5])
def test_winner_is_refitted_on_its_supporters(rng, threshold):
    points, _, truth = clouds.circle_scene(rng, 2500, 0.4)
    circle = ff.vote_circle(points, threshold=threshold)
    assert np.array_equal(circle.inliers, np.abs(circle.residuals(points)) <= circle.threshold)
    optimum = twins.geometric_circle(*points[circle.inliers].T, truth)
    assert clouds.parameters(circle) == approx(optimum, abs=1e-10)


@pytest.mark.parametrize("n", [3, 4, 5, 40])
def test_exact_circle_wins_every_vote(n):
    circle = ff.vote_circle(clouds.arc(1, 2, 3, np.arange(n) * 47.0), samples=20)
    assert (circle.votes, circle.n) == (20, n)
    assert clouds.parameters(circle) == approx([1, 2, 3], abs=1e-12)


def test_collinear_points_end_the_draw():
    with pytest.raises(ff.DegenerateError, match="collinear"):
        ff.vote_circle(np.arange(100.0), 3 * np.arange(100.0))


def test_seeds(rng):
    points = clouds.circle_scene(rng, 300, 0.4)[0]
    assert ff.vote_circle(points) == ff.vote_circle(points, seed=np.int64(0))
    assert len({ff.vote_circle(points, seed=seed).votes for seed in range(20)}) > 3
    first, second = (ff.vote_circle(points, seed=np.random.default_rng(5)) for _ in range(2))
    assert first == second
