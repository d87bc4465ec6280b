"""Timestamps in nanoseconds have more digits than a double, and lose none of them."""

import numpy as np
import pytest
from pytest import approx

import fastfit as ff

START = 1_700_000_000_000_000_123
STEPS = 100 * np.arange(40)
TIMES = START + STEPS


@pytest.fixture
def y(rng):
    return 0.02 * STEPS + 1 + rng.normal(0, 0.1, len(STEPS))


@pytest.mark.parametrize(
    "x",
    [TIMES, -TIMES, TIMES.astype(">i8"), TIMES.astype(np.uint64) + 2**63, TIMES.tolist()],
    ids=["int64", "negative", "swapped", "uint64", "list"],
)
@pytest.mark.parametrize(
    "options", [{}, {"robust": True}, {"weights": 1 + STEPS}, {"sigma_x": 2, "sigma_y": 0.1}]
)
def test_a_line_is_that_of_the_centred_times(x, y, options):
    centred = [int(value) - int(x[0]) for value in x]
    line, expected = ff.fit_line(x, y, **options), ff.fit_line(centred, y, **options)
    assert (line.slope, line.rms) == approx((expected.slope, expected.rms), rel=1e-11)
    assert line.predict(x) == approx(expected.predict(centred), abs=1e-10)
    assert line.residuals(x, y) == approx(expected.residuals(centred, y), abs=1e-10)


def test_a_masked_sentinel_does_not_set_the_origin(y):
    x = np.ma.masked_less(np.where(STEPS < 300, np.iinfo(np.int64).min, TIMES), 0)
    assert ff.fit_line(x, y).slope == approx(np.polyfit(STEPS[3:], y[3:], 1)[0], rel=1e-12)
    small = np.ma.masked_greater(np.where(STEPS < 300, START, STEPS), 1e9)
    assert ff.fit_line(small, y).slope == approx(np.polyfit(STEPS[3:], y[3:], 1)[0], rel=1e-12)


def test_each_group_has_its_own_origin(y):
    x = np.array([TIMES, TIMES + 10**17, TIMES])
    lines = ff.fit_lines(x, y)
    slope, intercept = np.polyfit(STEPS, y, 1)
    assert lines.slope == approx([slope] * 3, rel=1e-12)
    assert lines.residuals(x, y) == approx(np.tile(y - slope * STEPS - intercept, (3, 1)), abs=1e-9)
    assert lines.predict(x) == approx(np.tile(slope * STEPS + intercept, (3, 1)), abs=1e-9)
    assert ff.fit_lines(TIMES, y, offsets=[0, 0, 40, 40]).slope[1] == approx(slope, rel=1e-12)


def test_streams_trimming_and_polynomials(y):
    moments = ff.Moments().update(TIMES[:9], y[:9]).update(TIMES[9:], y[9:])
    assert moments.line("ols").slope == approx(np.polyfit(STEPS, y, 1)[0], rel=1e-12)
    assert ff.trim_line(TIMES, y).slope == approx(ff.trim_line(STEPS, y).slope, rel=1e-12)
    expected = np.polyval(np.polyfit(STEPS, y, 2), STEPS)
    assert ff.fit_polynomial(TIMES, y, 2).predict(TIMES) == approx(expected, abs=1e-10)


def test_a_circle_keeps_its_radius():
    ring = np.array([(5, 0), (3, 4), (0, 5), (-4, 3), (-5, 0), (0, -5)]) * 10
    assert ff.fit_circle(ring + START).radius == approx(50, rel=1e-13)


@pytest.mark.parametrize("method", ["ols", "orthogonal"])
def test_a_failed_group_does_not_spoil_the_residuals_after_it(y, method):
    x, y = np.array([0 * STEPS + START, TIMES]), np.array([0 * y, y])
    residuals = ff.fit_lines(x, y, method=method).residuals(x, y)
    assert np.isnan(residuals[0]).all()
    assert residuals[1] == approx(ff.fit_line(STEPS, y[1], method=method).residuals(STEPS, y[1]))


def test_streams_in_space(rng):
    cloud = rng.integers(0, [10**6, 10**6, 10**4], (50, 3))
    moments = ff.Moments().update(cloud[:20] + START).update(cloud[20:] + START)
    expected = ff.fit_plane(cloud)
    assert moments.plane().normal == approx(expected.normal, abs=1e-12)
    assert moments.plane().rms == approx(expected.rms, rel=1e-11)
