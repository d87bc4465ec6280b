"""Robust fits on likenesses of real data. Each must be right for nearly every seed."""

import clouds
import numpy as np
import ovals
import pytest
import reference
from pytest import approx

import fastfit as ff


def robust(x, y, **options):
    return ff.fit_line(x, y, method="ols", robust=True, **options)


def circle(*parts):
    return ff.fit_circle(np.vstack(parts), robust=True)


def sentinel_in_a_long_level_log(rng):
    y, place = rng.normal(20, 0.1, 10_000), rng.integers(10_000)
    y[place] = -9999
    return not robust(np.arange(10_000), y).inliers[place]


def six_sigma_spikes_on_a_weak_trend(rng):
    x = np.arange(200)
    y = 0.005 * x + rng.normal(size=200)
    y[-20::2] = 0.005 * x[-20::2] + rng.uniform(6, 8, 10)
    return robust(x, y).inliers[-20::2].sum() <= 1


def a_few_exact_zeros(rng):
    x = rng.lognormal(2.6, 0.25, 570)
    y = 0.01 * x * rng.gamma(3, 1 / 3, 570)
    y[:30] = 0
    return robust(x, y).n > 400


def a_ceiling(rng):
    x = rng.uniform(0, 10, 1000)
    return robust(x, np.minimum(x + rng.normal(0, 2.5, 1000), 9)).slope > 0.7


def saturated_readings(rng):
    x = rng.uniform(-10, 10, 200)
    line = robust(x, np.minimum(0.5 * x + rng.normal(0, 0.3, 200), 2))
    return abs(line.slope - 0.5) < 4 * line.slope_stderr


def mostly_rounded_readings(rng):
    x = rng.normal(size=440)
    y = 4 + 0.8 * x + rng.normal(size=440)
    y[60:] = y[60:].round()
    return robust(x, y).slope == approx(0.8, abs=0.2)


def a_quiet_start(rng):
    x = np.arange(220.0)
    y = np.maximum(x - 55, 0) + np.where(x > 55, 15, 1) * rng.normal(size=220)
    return robust(x, y).slope > 0.6


def a_smooth_bend(rng):
    x = np.linspace(0, 1, 300)
    return robust(x, np.exp(2 * x) + rng.normal(0, 0.02, 300)).n >= 295


def noise_that_grows_along_x(rng):
    x = rng.uniform(0, 10, 500)
    return robust(x, 2 * x + x * rng.normal(0, 0.3, 500)).n >= 490


def a_clear_trend_with_no_outliers(rng):
    x = rng.normal(size=500)
    return robust(x, 0.3 * x + rng.normal(size=500)).significant


def a_resonator_with_crowded_tails(rng):
    f = np.linspace(-1, 1, 1001)
    z = 2 * np.exp(-0.14j * f) * (1 - 0.33 / (1 + 20j * f))
    return circle(rng.normal([z.real, z.imag], 0.002).T).radius == approx(0.33, rel=0.1)


def a_ring_beside_a_wall(rng):
    wall = clouds.segment(rng, (-10, 7), (10, 7), 150, 0.05)
    return circle(clouds.ring(rng, (0, 0, 5), 100, 0.05), wall).radius == approx(5, abs=0.1)


def a_ring_beside_three_clusters(rng):
    clusters = rng.normal(np.repeat([(8, 8), (-9, 2), (1, -8)], 100, 0), 0.1)
    return circle(clouds.ring(rng, (0, 0, 5), 100, 0.05), clusters).radius == approx(5, abs=0.1)


def two_concentric_rings(rng):
    found = circle(*(clouds.ring(rng, (0, 0, radius), 150, 0.02) for radius in (10, 10.6)))
    return abs(found.radius - 10.3) == approx(0.3, abs=0.02)


def dust_on_a_finely_measured_ring(rng):
    dust = clouds.ring(rng, (0, 0, 20.02), 60, 0.005)
    return circle(clouds.ring(rng, (0, 0, 20), 200, 1e-4), dust).radius == approx(20, abs=1e-4)


def a_slightly_oval_contour(rng):
    turn = np.linspace(0, 2 * np.pi, 600, endpoint=False)
    r = 75 + 1.8 * np.cos(2 * turn) + 0.6 * np.cos(3 * turn) + rng.normal(0, 0.1, 600)
    return circle(r[:, None] * clouds.arc(0, 0, 1, np.degrees(turn))).n == 600


def the_ground_of_a_street_scan(rng):
    """The scene is far wider than it is tall, and thins out with range."""
    reach, bearing = 3 + rng.exponential(10, 5000), rng.uniform(0, 2 * np.pi, 5000)
    height = rng.normal(0, 0.04, 5000)
    height[1400:] = rng.uniform(0, 2.5, 3600)
    plane = ff.fit_plane(
        np.c_[reach * np.cos(bearing), reach * np.sin(bearing), height], robust=True
    )
    return abs(plane.point[2]) < 0.05 and plane.threshold < 0.2


def the_floor_of_a_wide_forest(rng):
    points = rng.uniform(0, (1000, 1000, 20), (3000, 3))
    points[:600, 2] = rng.normal(0, 0.1, 600)
    return abs(ff.fit_plane(points, robust=True).point[2]) < 0.1


def a_wall_behind_a_row_of_bushes(rng):
    points = rng.uniform(0, (50, 1), (600, 2))
    points[:150, 1] = rng.normal(0, 0.01, 150)
    return abs(ff.fit_line(points, robust=True).predict(25)) < 0.02


def a_corrugated_sheet(rng):
    """Its crests are crowded, but they are no plane of their own."""
    x, y = rng.uniform(0, 100, (2, 2000))
    z = np.sin(x * rng.uniform(0.5, 3)) + rng.normal(0, 0.02, 2000)
    return ff.fit_plane(np.c_[x, y, z], robust=True).inliers.all()


def a_pile_at_the_origin(rng):
    """Every line through the pile holds it, and a few more points by luck."""
    x = np.r_[np.zeros(27), rng.choice([5, 10, 20, 30, 50, 110, 170], 108)]
    return robust(x, np.where(x > 0, rng.normal(30 + 0.03 * x, 8), 0)).inliers.mean() > 0.5


def a_warped_edge(rng):
    """It is straight for a while around its inflection, but that piece is no line of its own."""
    x = np.linspace(-1, 1, 1000)
    y = 0.01 * np.sin(3 * x + rng.uniform(0, 6)) + rng.normal(0, 1e-4, 1000)
    return ff.fit_line(np.c_[x, y], robust=True).inliers.all()


def a_ball_in_a_corner(rng):
    ball = rng.normal(size=(600, 3))
    ball *= rng.normal(0.1, 0.001, (600, 1)) / np.linalg.norm(ball, axis=1, keepdims=True)
    floor = np.c_[rng.uniform(-0.4, 0.4, (2000, 2)), rng.normal(-0.1, 0.001, 2000)]
    wall = np.c_[rng.normal(-0.4, 0.001, 1000), rng.uniform(-0.1, 0.4, (1000, 2))]
    return abs(ff.fit_sphere(np.r_[ball, floor, wall], robust=True).radius - 0.1) < 0.002


def an_arc_before_a_longer_wall(rng):
    wall = np.c_[np.linspace(0, 100, 200), np.full(200, 30)]
    points = np.r_[clouds.arc(50, 50, 10, rng.uniform(0, 115, 60)), wall]
    points += rng.normal(0, 0.1, points.shape)
    fits = [ff.fit_circle(points, robust=True, threshold=given) for given in (None, 0.3)]
    return all(abs(fit.radius - 10) < 0.5 for fit in fits)


def tunnel_section(rng):
    """A curved wall meets a floor, and one thick circle can cover both."""
    angle, along = rng.uniform(0, 1.1, 700), rng.uniform(0, 0.9, 300)
    points = np.r_[np.c_[np.sin(angle), 1 - np.cos(angle)], np.outer(along, [-0.8, 0.6])]
    return points + rng.normal(0, 0.001, (1000, 2)) * rng.choice([1, 3], (1000, 1), p=[0.7, 0.3])


def a_slice_of_a_tunnel(rng):
    return abs(circle(tunnel_section(rng)).radius - 1) < 0.02


def a_length_of_a_tunnel(rng):
    points = np.c_[tunnel_section(rng), rng.uniform(0, 2, 1000)]
    return abs(ff.fit_cylinder(points, robust=True).radius - 1) < 0.02


def an_oval_pipe(rng):
    """Its flatter sides fit a cylinder closely, but they are no cylinder of their own."""
    angle = rng.uniform(0, 2 * np.pi, 1000)
    radius = 1 + 0.05 * np.cos(2 * angle) + rng.normal(0, 0.0005, 1000)
    points = np.c_[radius * np.cos(angle), radius * np.sin(angle), rng.uniform(0, 4, 1000)]
    return ff.fit_cylinder(points, robust=True).inliers.all()


def day_and_night(rng):
    """A solar panel's power against the light. Most readings are of the dark, and some of snow."""
    light = np.r_[rng.normal(-2, 1, 300), rng.uniform(0, 1000, 200)]
    power = np.r_[rng.normal(-8, 3, 340), rng.normal(5 * light[340:], 100)]
    return light, power


def a_sensor_that_is_mostly_idle(rng):
    return robust(*day_and_night(rng)).slope == approx(5, abs=0.2)


def a_curve_of_mostly_idle_readings(rng):
    curve = ff.fit_polynomial(*day_and_night(rng), 2, robust=True)
    return curve.predict([250, 750]) == approx([1250, 3750], abs=150)


def a_vehicle_that_waits_and_then_drives(rng):
    track = np.outer(np.r_[np.zeros(1700), np.linspace(0, 500, 300)], [0.6, 0.8, 0])
    line = ff.fit_line(rng.normal(track, np.where(track[:, :1] > 0, 3, 0.3)), robust=True)
    return line.direction == approx([0.6, 0.8, 0], abs=0.01)


def a_compass_that_rests_and_then_turns(rng):
    resting = rng.normal([40, 0], 0.1, (700, 2))
    return circle(resting, clouds.ring(rng, (0, 0, 40), 300, 1)).radius == approx(40, abs=0.5)


def a_small_dense_ring_far_from_a_wall(rng):
    """It is a mere spot in the scene, and yet no pile."""
    wall = clouds.segment(rng, (-8, 4), (8, 4), 200, 0.02)
    return circle(clouds.ring(rng, (0, 0, 0.1), 300, 0.005), wall).radius == approx(0.1, abs=0.01)


def a_shallow_arc_in_clutter(rng):
    """It is nearly a wall, but nothing else is there."""
    x = rng.uniform(-50, 50, 500)
    arc = np.c_[x, x**2 / 20_000 + rng.normal(0, 0.1, 500)]
    return circle(arc, rng.uniform(-50, 50, (200, 2))).inliers[:500].mean() > 0.95


@pytest.mark.parametrize(
    "is_right",
    [
        sentinel_in_a_long_level_log,
        six_sigma_spikes_on_a_weak_trend,
        a_few_exact_zeros,
        a_ceiling,
        mostly_rounded_readings,
        a_quiet_start,
        a_smooth_bend,
        noise_that_grows_along_x,
        a_clear_trend_with_no_outliers,
        a_resonator_with_crowded_tails,
        a_ring_beside_a_wall,
        a_ring_beside_three_clusters,
        two_concentric_rings,
        dust_on_a_finely_measured_ring,
        a_slightly_oval_contour,
        the_ground_of_a_street_scan,
        the_floor_of_a_wide_forest,
        a_wall_behind_a_row_of_bushes,
        a_corrugated_sheet,
        a_pile_at_the_origin,
        a_warped_edge,
        a_ball_in_a_corner,
        an_arc_before_a_longer_wall,
        a_slice_of_a_tunnel,
        a_length_of_a_tunnel,
        an_oval_pipe,
        a_sensor_that_is_mostly_idle,
        a_curve_of_mostly_idle_readings,
        a_vehicle_that_waits_and_then_drives,
        a_compass_that_rests_and_then_turns,
        a_small_dense_ring_far_from_a_wall,
        a_shallow_arc_in_clutter,
    ],
)
def test_likeness(rng, is_right):
    assert np.mean([is_right(rng) for _ in range(60)]) >= 0.9


def test_saturated_readings(rng):
    """Those just past the bend lie in the band, and can bias the slope by more than its error."""
    assert np.mean([saturated_readings(rng) for _ in range(100)]) >= 0.75


STANDARDS = np.repeat([1, 3, 10, 30, 100, 300, 1000], 4)
EVEN = np.linspace(0, 10, 100)


@pytest.mark.parametrize(
    ("x", "noise", "wanted"),
    [
        (EVEN, lambda rng: rng.standard_t(2, 100), 0.9),
        (EVEN, lambda rng: rng.standard_cauchy(100), 0.9),
        (EVEN, lambda rng: EVEN * rng.normal(0, 0.3, 100), 0.85),
        (STANDARDS, lambda rng: STANDARDS * rng.normal(0, 0.06, 28), 0.85),
    ],
    ids=["t", "Cauchy", "growing", "calibration"],
)
def test_intervals_cover(rng, x, noise, wanted):
    ends = [robust(x, 2 * x + noise(rng)).confidence_interval().slope for _ in range(1000)]
    assert wanted <= np.mean([low <= 2 <= high for low, high in ends]) < 0.995


def test_a_calibration_keeps_its_high_standards(rng):
    kept = [robust(STANDARDS, STANDARDS * rng.normal(2, 0.06, 28)).n for _ in range(40)]
    assert np.median(kept) >= 25


def test_seeds_agree_within_the_reported_error(rng):
    x = np.repeat(np.arange(0, 24, 2.0), 50)
    y = 40 + x * rng.normal(8, 2.5, 600) + rng.normal(0, 1, 600)
    lines = [robust(x, y, seed=seed) for seed in range(20)]
    assert np.ptp([line.slope for line in lines]) <= 2 * lines[0].slope_stderr


def test_an_ellipse_among_60_percent_outliers(rng):
    found = []
    for _ in range(200):
        truth = (*rng.uniform(42, 58, 2), rng.uniform(25, 40), rng.uniform(10, 24), rng.random())
        points = clouds.with_outliers(rng, ovals.noisy(rng, truth, 120, 0.5), 300)[0]
        misses = ff.fit_ellipse(points, robust=True).residuals(ovals.rim(truth, np.arange(20)))
        found.append(np.abs(misses).max() < 1)
    assert np.mean(found) >= 0.98


def a_drop_beside_a_needle(rng):
    """The needle's two sides fit a very long ellipse."""
    sides = [clouds.segment(rng, (x, 0), (x, 100), 200, 0.1) for x in (70, 85)]
    return np.vstack([*sides, ovals.noisy(rng, (30, 50, 20, 18, 0.4), 90, 0.1, 220)]), (20, 18)


def two_rows_of_sweets(rng):
    """So do the two rows, in a thick band."""
    centers = 12 * np.argwhere(np.ones((8, 2))) + rng.uniform(-1, 1, (16, 2))
    return np.vstack([ovals.noisy(rng, (*at, 5, 4.8, 0), 60, 0.1) for at in centers]), (5, 4.8)


def a_dial_among_92_percent_outliers(rng):
    dial = ovals.noisy(rng, (50, 50, 30, 29.5, 0), 80, 0.3)
    return np.r_[dial, rng.uniform(0, 100, (920, 2))], (30, 29.5)


@pytest.mark.parametrize(
    "scene", [a_drop_beside_a_needle, two_rows_of_sweets, a_dial_among_92_percent_outliers]
)
def test_likeness_of_an_ellipse(rng, scene):
    found = [
        ff.fit_ellipse(points, robust=True).axes == approx(axes, rel=0.03)
        for points, axes in (scene(rng) for _ in range(15))
    ]
    assert np.mean(found) >= 0.85


def test_a_measured_resonator(data):
    table = reference.table(data, "resonator/s21")
    radii = [ff.fit_circle(table["x"], table["y"], robust=True, seed=s).radius for s in range(20)]
    assert radii == approx([0.32] * 20, abs=0.01)
