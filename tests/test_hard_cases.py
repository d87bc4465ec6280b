"""Small inputs of kinds that users of other fitting libraries reported, with the right answers.

Answers are exact by construction, or from mpmath at 50 digits.
"""

import numpy as np
import pytest
from clouds import arc
from pytest import approx

import fastfit as ff


def test_constant_x_is_vertical_and_has_no_regression():
    x, y = np.full(7, 0.1), np.arange(7.0)
    assert ff.fit_line(x, y, method="orthogonal").angle == np.pi / 2
    with pytest.raises(ff.DegenerateError):
        ff.fit_line(x, y, method="ols")


def test_two_points_have_unknown_not_zero_uncertainty():
    line = ff.fit_line([1, 5], [2, 10], method="ols")
    assert line.slope == approx(2)
    assert np.isnan(line.slope_stderr)


def test_nearly_perfect_line_keeps_its_small_residual():
    x = np.arange(40.0)
    y = 3 * x + np.tile([1, -1, -1, 1], 10) * 2.0**-30
    assert ff.fit_line(x, y, method="ols").rms == approx(2.0**-30, rel=1e-3)


def test_one_empty_series_does_not_spoil_a_batch():
    x = np.arange(6.0)
    y = np.array([2 * x + 1, 4 - x, x * np.nan])
    y[0, 1] = y[1, 4] = np.nan
    lines = ff.fit_lines(x, y, method="ols", nan_policy="omit")
    assert lines.slope == approx([2, -1, np.nan], nan_ok=True)


def test_vertical_line_among_outliers():
    good = np.column_stack([np.full(20, 12.0), 3.0 * np.arange(20)])
    line = ff.fit_line(np.vstack([good, [[2, 5], [25, 11], [31, 40], [-6, 52]]]), robust=True)
    assert line.angle == approx(np.pi / 2, abs=1e-12)
    assert line.inliers.tolist() == [True] * 20 + [False] * 4


def test_automatic_threshold_survives_zero_noise():
    y = np.full(30, 0.7)
    y[[3, 11, 20, 27]] = [5, -4, 8, 6]
    line = ff.fit_line(np.arange(30) / 10, y, robust=True)
    assert (line.slope, line.intercept) == approx((0, 0.7), abs=1e-14)
    assert line.inliers.sum() == 26


def test_mask_belongs_to_the_returned_line():
    x = np.arange(80.0)
    y = 0.25 * x + 2 + np.random.default_rng(1).normal(0, 0.5, 80)
    y[::10] += 15
    line = ff.fit_line(x, y, robust=True, threshold=0.5)
    assert np.array_equal(line.inliers, np.abs(line.residuals(x, y)) <= 0.5)


def test_uneven_error_bars_reach_the_global_minimum():
    line = ff.fit_line(  # a local minimum lies at slope +0.907
        [1, 2.5, 3, 5.5, 6, 8.5],
        [19, 14.5, 15, 6, 7.5, -2],
        sigma_x=[0.125, 1, 0.25, 2, 0.125, 0.5],
        sigma_y=[2, 0.25, 1, 0.125, 0.5, 4],
    )
    expected = (-2.4324128961025666, 21.955775378680446, 1.420442573765437)
    assert (line.slope, line.intercept, line.chi2) == approx(expected, abs=1e-9)


def test_short_noisy_arc_is_not_shrunk():
    degrees = np.linspace(20, 50, 12)
    circle = ff.fit_circle(np.vstack([arc(10, -20, 101, degrees), arc(10, -20, 99, degrees)]))
    assert (*circle.center, circle.radius) == approx((10, -20, 100), abs=1e-6)


def test_collinear_points_fix_no_circle():
    k = np.arange(8.0)
    with pytest.raises(ff.DegenerateError):
        ff.fit_circle(1 + 3 * k, 2 + 4 * k)


def test_hyper_radius_on_uneven_points():
    points = [[12.5, 3], [11, 6.5], [11.75, 7], [9, 9.5], [8.5, 11.25], [5, 12], [-4, 9]]
    circle = ff.fit_circle(points, method="hyper")
    expected = (3.057408333794506, 3.03241429015077, 9.23788254146948)
    assert (*circle.center, circle.radius) == approx(expected, abs=1e-9)


def test_a_wall_is_not_a_huge_circle():
    wall = np.column_stack([np.linspace(-3, 3, 60), np.random.default_rng(4).normal(2, 0.002, 60)])
    points = np.vstack([arc(0.5, 0.25, 0.3, np.arange(24) * 10.0), wall])
    circle = ff.fit_circle(points, robust=True, threshold=0.01, radius=(0.1, 1.0))
    assert (*circle.center, circle.radius) == approx((0.5, 0.25, 0.3), abs=1e-9)
