"""Plain line fits against published values, mpmath and the NumPy twin."""

import clouds
import exact
import numpy as np
import pytest
import reference
import twins
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import fastfit as ff

X = [27, 8, 7, 16, 44, 35, 43, 19, 27, 37]
Y = [39, 5, 9, 22, 71, 44, 57, 24, 39, 52]
both_methods = pytest.mark.parametrize("method", ["orthogonal", "ols"])


def summary(line):
    return line.slope, line.intercept, line.rms


def test_worked_example():
    ordinary, orthogonal = ff.fit_line(X, Y, method="ols"), ff.fit_line(X, Y, method="orthogonal")
    assert summary(ordinary)[:2] == approx((1.53651293860978, -4.21029028543725), rel=1e-13)
    assert summary(orthogonal)[:2] == approx((1.57500640278994, -5.22266839337541), rel=1e-13)


def test_norris(data):
    norris = reference.table(data, "nist_strd/norris")
    line = ff.fit_line(norris["x"], norris["y"], method="ols")
    assert exact.digits(line.slope, 1.00211681802045) >= 13
    assert exact.digits(line.intercept, -0.262323073774029) >= 12


def test_nist_lines(data):
    sets = reference.nist_lines(data)
    assert len(sets) == 12
    for points, direction in sets:
        found = ff.fit_line(points).direction
        assert exact.digits(found * np.sign(found @ direction), direction) >= 13


def test_wall_of_a_real_scan(data):
    wall = reference.lidar_scans(data)[0][:60]
    line = ff.fit_line(wall)
    assert line.rms < 0.01  # the ranges are in whole centimetres
    assert abs(line.residuals(0, 0)) == approx(1.0, abs=0.01)  # the nearest range in the log
    assert summary(line) == approx(exact.line(*wall.T), rel=1e-12)


@both_methods
@pytest.mark.parametrize("n", [3, 4, 5, 7, 8, 9, 33, 1023, 1024, 1025, 2050, 5000])
@pytest.mark.parametrize("weighted", [False, True])
def test_every_length_matches_mpmath(rng, method, n, weighted):
    x, y = clouds.noisy_line(rng, n, slope=rng.normal(0, 3))
    weights = rng.uniform(0.1, 9, n) if weighted else None
    line = ff.fit_line(x, y, method=method, weights=weights)
    assert summary(line) == approx(exact.line(x, y, method, weights), rel=2e-12)


@pytest.mark.parametrize("degrees", [-89.999, -60, -45, -1e-7, 0, 1e-7, 30, 45, 89.999])
def test_every_direction(degrees):
    line = ff.fit_line(clouds.arc(3, 4, np.arange(-5.0, 9), degrees))
    angle = np.radians(degrees)
    assert line.angle == approx(angle, abs=1e-15)
    assert line.direction == approx([np.cos(angle), np.sin(angle)], abs=1e-15)
    assert line.normal == approx([-np.sin(angle), np.cos(angle)], abs=1e-15)


@pytest.mark.parametrize("n", [2, 7, 3000])
@pytest.mark.parametrize("constant", [0.0, 0.1, -1e9 / 3])
def test_level_and_vertical_lines_are_exact(n, constant):
    same, varied = np.full(n, constant), np.sqrt(np.arange(n))
    for method in ("orthogonal", "ols"):
        assert summary(ff.fit_line(varied, same, method=method)) == (0, constant, 0)
    vertical = ff.fit_line(same, varied, method="orthogonal")
    assert (vertical.angle, vertical.slope, vertical.point[0]) == (np.pi / 2, np.inf, constant)
    assert np.isnan(vertical.intercept)
    assert vertical.direction.tolist() == [0, 1]
    with pytest.raises(ff.DegenerateError, match="constant"):
        ff.fit_line(same, varied, method="ols")


@both_methods
def test_timestamps_over_many_blocks(rng, method):
    x = 1e9 + 1e-3 * np.arange(300_000)
    y = 0.5 * (x - 1e9) + rng.normal(0, 0.1, len(x))
    line = ff.fit_line(x, y, method=method)
    assert line.slope == approx(twins.line(x - 1e9, y, method)[0], rel=1e-13)
    assert line.residuals(x, y).mean() == approx(0, abs=1e-12)


@both_methods
@pytest.mark.parametrize("scale", [1e-300, 1e-150, 1e-30, 1e30, 1e150, 1e300])
@pytest.mark.parametrize("n", [10, 3000])
def test_extreme_magnitudes(rng, method, scale, n):
    x, y = clouds.noisy_line(rng, n)
    slope, intercept, rms = summary(ff.fit_line(x, y, method=method))
    scaled = ff.fit_line(x * scale, y * scale, method=method, weights=np.full(n, 1 / scale))
    assert summary(scaled) == approx((slope, intercept * scale, rms * scale), rel=1e-12, abs=0)


@pytest.mark.parametrize("far", [1e100, 1e155, 1e160, 1e200, -1.7e308])
@pytest.mark.parametrize(("place", "size"), [(5, 1026), (1025, 1026), (1024, 2048), (3000, 3001)])
def test_a_huge_x_leaves_the_scatter_of_the_others(rng, far, place, size):
    """Beside it, the squares of their x underflow."""
    x, y = rng.uniform(0, 100, (2, size))
    x[place] = far
    others = np.delete(y, place)
    assert ff.fit_line(x, y).rms == approx(np.sqrt(others.var() * len(others) / len(y)), rel=1e-12)


def test_regression_scales_each_axis_alone(rng):
    x, y = clouds.noisy_line(rng, 50)
    slope = ff.fit_line(x, y, method="ols").slope
    assert ff.fit_line(x * 1e-150, y * 1e150, method="ols").slope == approx(slope * 1e300)
    with pytest.raises(ff.DegenerateError, match="range"):
        ff.fit_line(x * 1e-200, y * 1e200, method="ols")


@both_methods
@pytest.mark.parametrize("where", [0, 750, 1024, 1499])
@pytest.mark.parametrize("weight", [1, 1e-30])
def test_one_point_far_from_the_rest(rng, method, where, weight):
    x, y = clouds.noisy_line(rng, 1500)
    weights = np.ones(1500)
    x[where], y[where], weights[where] = 1e12, 3e11, weight
    line = ff.fit_line(x, y, method=method, weights=weights)
    slope, _, rms = exact.line(x, y, method, weights)
    assert line.slope == approx(slope, rel=1e-13)
    assert line.rms == approx(rms, rel=1e-5)


@both_methods
@pytest.mark.parametrize("n", [40, 4000])
def test_nearly_perfect_line_keeps_its_small_residual(method, n):
    x = np.arange(float(n))
    y = 3 * x + np.tile([1, -1, -1, 1], n // 4) * 2.0**-30
    assert ff.fit_line(x, y, method=method).rms == approx(exact.line(x, y, method)[2], rel=1e-5)


@both_methods
def test_zero_weight_leaves_a_point_out(rng, method):
    x, y = clouds.noisy_line(rng, 3000)
    used = rng.random(3000) < 0.5
    used[:1100] = False
    y[~used] = 1e300
    line = ff.fit_line(x, y, method=method, weights=used)
    assert line.n == used.sum()
    assert summary(line)[:2] == approx(twins.line(x[used], y[used], method), rel=1e-12)


@given(st.integers(0, 2**32), st.integers(3, 2500), st.floats(-1e6, 1e6), st.floats(-3, 3))
def test_moving_the_points_moves_the_line(seed, n, shift, turn):
    points = np.column_stack(clouds.noisy_line(np.random.default_rng(seed), n, noise=0.1))
    rotation = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    line, moved = ff.fit_line(points), ff.fit_line(points @ rotation + shift)
    assert np.sin(moved.angle - line.angle - turn) == approx(0, abs=1e-9)
    assert moved.point == approx(line.point @ rotation + shift, abs=1e-8)
    assert moved.rms == approx(line.rms, abs=1e-9)


@pytest.mark.parametrize(
    ("x", "y", "cause"),
    [
        ([], [], "empty"),
        ([1], [2], "at least 2"),
        ([0.1] * 5, [0.3] * 5, "identical"),
        ([0] * 5, [0] * 5, "identical"),
        ([0, 1, 1, 0], [0, 0, 1, 1], "isotropic"),
        (*clouds.arc(1e6, -3, 2, np.arange(7) * 360 / 7).T, "isotropic"),
    ],
)
def test_points_that_fix_no_line(x, y, cause):
    with pytest.raises(ff.DegenerateError, match=cause):
        ff.fit_line(x, y, method="orthogonal")
