"""One shape among outliers, with and without a threshold."""

from functools import partial

import clouds
import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import fastfit as ff

FITS = {
    "orthogonal": ff.fit_line,
    "ols": partial(ff.fit_line, method="ols"),
    "circle": ff.fit_circle,
}
every_kind = pytest.mark.parametrize("kind", FITS)


def scene(kind, rng, n, share, noise, degrees=360):
    """Return (points, true inliers, exact points spread along the true shape)."""
    if kind == "circle":
        points, good, circle = clouds.circle_scene(rng, n, share, noise, degrees)
        offsets = points[good] - circle[:2]
        return points, good, circle[:2] + circle[2] * offsets / np.hypot(*offsets.T)[:, None]
    points, good, ends = clouds.line_scene(rng, n, share, noise, 50 if kind == "ols" else 90)
    return points, good, np.linspace(*ends, 9)


def trials(kind, rng, count, n, share, noise, degrees=360, outliers=None):
    """Return the share of trials that found the shape, and its error over the best possible."""
    errors = []
    for _ in range(count):
        points, good, exact = scene(kind, rng, n, share, noise, degrees)
        if outliers:
            points[~good] = outliers(rng, (np.sum(~good), 2))
        fits = FITS[kind](points, robust=True), FITS[kind](points[good])
        errors.append([np.sqrt(np.mean(fit.residuals(exact) ** 2)) for fit in fits])
    ours, best = np.transpose(errors)
    return np.mean(ours < np.maximum(1.5 * noise, 2 * best)), np.median(ours) / np.median(best)


@every_kind
@pytest.mark.parametrize(("share", "wanted"), [(0.3, 0.99), (0.5, 0.99), (0.7, 0.99), (0.8, 0.98)])
def test_uniform_outliers(rng, kind, share, wanted):
    found, ratio = trials(kind, rng, 600, 200, share, 0.3)
    assert found >= wanted
    assert ratio <= 1.25


@every_kind
@pytest.mark.parametrize(
    "outliers",
    [
        lambda rng, size: rng.uniform(0, 100, 2) + rng.normal(0, 4, size),
        lambda rng, size: rng.normal([300, rng.uniform(-100, 200)], 8, size),
        lambda rng, size: np.full(size, 1e30),
        lambda rng, size: rng.normal(size=size) * 10 ** rng.uniform(2, 30, (size[0], 1)),
    ],
    ids=["cluster", "leverage", "sentinels", "strays"],
)
def test_outliers_that_are_not_uniform(rng, kind, outliers):
    assert trials(kind, rng, 200, 200, 0.4, 0.5, outliers=outliers)[0] >= 0.96


@pytest.mark.parametrize(("degrees", "share", "noise"), [(30, 0.5, 0.1), (90, 0.7, 0.5)])
def test_short_arcs(rng, degrees, share, noise):
    found, ratio = trials("circle", rng, 200, 200, share, noise, degrees)
    assert found >= 0.98
    assert ratio < 1.5


@every_kind
@pytest.mark.parametrize(("n", "share"), [(10, 0.2), (20, 0.4), (30, 0.5)])
def test_few_points(rng, kind, n, share):
    assert trials(kind, rng, 400, n, share, 0.4)[0] >= 0.95


@every_kind
@pytest.mark.parametrize("n", [12, 30, 200, 5000])
@pytest.mark.parametrize("form", [np.asarray, np.rint, partial(np.round, decimals=1), np.float32])
def test_clean_data_is_kept(rng, kind, n, form):
    kept = [
        FITS[kind](form(scene(kind, rng, n, 0, 0.3)[0]), robust=True).inliers.mean()
        for _ in range(3 + 4000 // n)
    ]
    assert np.mean(kept) >= 0.99


@pytest.mark.parametrize("direction", [(1, 0), (0, 1), (3, -7), (0.1, 0.3)])
@pytest.mark.parametrize("noise", [0, 1e-9, 0.05])
def test_level_vertical_and_exact_lines_lose_nothing(rng, direction, noise):
    points = np.arange(60)[:, None] * direction + (5.3, -2) + rng.normal(0, noise, (60, 2))
    line, plain = ff.fit_line(points, robust=True), ff.fit_line(points)
    assert line.inliers.all()
    assert line.significant
    assert line.direction == approx(plain.direction, abs=1e-14)


@pytest.mark.parametrize("slope", [0.01, 0.1, 0.5, 1.03])
def test_pixels_of_a_line_are_all_kept(slope):
    x = np.arange(150)
    assert ff.fit_line(x, np.rint(slope * x + 0.2).astype(int), robust=True).inliers.all()


@pytest.mark.parametrize("scales", [(1e-9, 1), (1, 1e-9), (1e12, 1e-3), (1e-150, 1e100)])
def test_ols_ignores_units(rng, scales):
    for _ in range(20):
        points = clouds.line_scene(rng, 100, 0.4, steepest=50)[0]
        line = ff.fit_line(points, method="ols", robust=True)
        scaled = ff.fit_line(points * scales, method="ols", robust=True)
        assert np.array_equal(scaled.inliers, line.inliers)
        assert scaled.slope * scales[0] / scales[1] == approx(line.slope)


@every_kind
@given(
    seed=st.integers(0, 2**32), n=st.integers(8, 3000), threshold=st.sampled_from([None, 0.4, 3])
)
def test_result_is_the_optimum_on_its_own_inliers(kind, seed, n, threshold):
    points = scene(kind, np.random.default_rng(seed), n, 0.35, 0.5)[0]
    fit = FITS[kind](points, robust=True, threshold=threshold)
    assert np.array_equal(fit.inliers, np.abs(fit.residuals(points)) <= fit.threshold)
    plain = FITS[kind](points[fit.inliers])
    assert fit.residuals(points) == approx(plain.residuals(points), abs=1e-6)
    assert fit.n == plain.n


@every_kind
@pytest.mark.parametrize(("share", "threshold"), [(0, 0.75), (0.3, None)])
def test_standard_errors_allow_for_truncation(rng, kind, share, threshold):
    scores = []
    for _ in range(500):
        if kind == "circle":
            points, _, truth = clouds.circle_scene(rng, 400, share)
            fit = ff.fit_circle(points, robust=True, threshold=threshold)
            scores.append((fit.radius - truth[2]) / fit.radius_stderr)
        else:
            good = np.column_stack(clouds.noisy_line(rng, round(400 * (1 - share)), 0.1, 0.5))
            fit = FITS[kind](
                clouds.with_outliers(rng, good, 400)[0], robust=True, threshold=threshold
            )
            scores.append((fit.slope - 0.1) / fit.slope_stderr)
    assert 0.8 < np.std(scores) < 1.2  # it is 1.7 with no allowance at 1.5 sigmas


@every_kind
@pytest.mark.parametrize("n", [5, 30, 300])
def test_nothing_is_rejected_where_nothing_stands_out(rng, kind, n):
    quiet = 0
    for _ in range(200):
        points = np.column_stack([rng.uniform(0, 10, n), rng.normal(0, 2.5, n)])
        fit = FITS[kind](points, robust=True)
        if not fit.significant:
            quiet += 1
            assert fit.inliers.all()
            assert fit.rms == approx(FITS[kind](points).rms)
    assert quiet >= 180


@every_kind
def test_repeated_points_count_once(rng, kind):
    for _ in range(20):
        points = scene(kind, rng, 24, 0.2, 0.3)[0]
        once, repeated = (FITS[kind](np.tile(points, (k, 1)), robust=True) for k in (1, 4))
        assert np.array_equal(repeated.inliers, np.tile(once.inliers, 4))


def test_a_good_point_far_from_the_rest_is_kept(rng):
    kept = []
    for _ in range(100):
        x = np.append(rng.uniform(0, 10, 30), 500)
        kept.append(ff.fit_line(x, 2 * x + rng.normal(0, 0.3, 31), robust=True).inliers[-1])
    assert np.mean(kept) >= 0.9


def test_far_outliers_leave_a_weak_trend(rng):
    x = rng.uniform(0, 10, 100)
    y = 0.3 * x + rng.normal(0, 2, 100)
    y[:6] += rng.uniform(40, 90, 6)
    line = ff.fit_line(x, y, method="ols", robust=True)
    assert np.flatnonzero(~line.inliers).tolist() == list(range(6))


@every_kind
def test_weights_shape_the_refit_and_zero_leaves_out(rng, kind):
    points = scene(kind, rng, 300, 0.3, 0.5)[0]
    weights = rng.uniform(0.2, 5, 300)
    weights[::7] = 0
    fit = FITS[kind](points, weights=weights, robust=True)
    plain = FITS[kind](points[fit.inliers], weights=weights[fit.inliers])
    assert fit.residuals(points) == approx(plain.residuals(points), abs=1e-8)
    assert fit.n == np.sum(fit.inliers & (weights > 0)) > 160


@pytest.mark.parametrize("method", ["orthogonal", "ols"])
def test_through_picks_the_line_that_meets_the_point(rng, method):
    wanted = clouds.segment(rng, (0, 10), (100, 60), 50, 0.3)
    points = clouds.cluttered(rng, [wanted, clouds.segment(rng, (0, 90), (100, 70), 90, 0.3)], 0.3)
    line = ff.fit_line(points, method=method, through=(0, 10), robust=True)
    assert (line.slope, line.intercept) == approx((0.5, 10), abs=0.005)


@pytest.mark.parametrize("radius", [12, (10, 15), (None, 20)])
def test_radius_picks_the_circle(rng, radius):
    rings = [clouds.ring(rng, (30, 40, 12), 60, 0.2), clouds.ring(rng, (55, 50, 40), 120, 0.2)]
    circle = ff.fit_circle(clouds.cluttered(rng, rings, 0.2), radius=radius, robust=True)
    assert clouds.parameters(circle) == approx([30, 40, 12], abs=0.15)


def test_sigmas_standardise_the_residuals(rng):
    sigma = np.tile([0.05, 2.0], 100)
    x, y = clouds.noisy_line(rng, 200, noise=sigma)
    y[:40:2] += 1.5  # gross for these points, and ordinary for their neighbours
    line = ff.fit_line(x, y, sigma_x=0.01, sigma_y=sigma, robust=True)
    assert not line.inliers[:40:2].any()
    assert line.inliers[1::2].mean() > 0.95


@every_kind
def test_many_points_in_order_with_nan(rng, kind):
    points, good, exact = scene(kind, rng, 200_000, 0.5, 0.3)
    points = points[np.argsort(good)]
    points[5] = np.nan
    fit = FITS[kind](points, robust=True, nan_policy="omit")
    assert np.abs(fit.residuals(exact)).max() < 0.02
    assert not fit.inliers[5]


@pytest.mark.parametrize(
    ("name", "form", "gross", "doubtful", "slopes"),
    [
        ("starsCYG", np.asarray, {11, 20, 30, 34}, {7, 9}, (2.0, 3.1)),
        ("phones", np.asarray, set(range(15, 21)), {14, 21}, (1.05, 1.2)),
        ("animals", np.log, {6, 16, 26}, {14, 17}, (0.73, 0.77)),
    ],
)
def test_published_outliers(data, name, form, gross, doubtful, slopes):
    """The tables are from Rousseeuw and Leroy (1987); rows count from one."""
    table = reference.table(data, f"robust/{name}")
    x, y = (form(table[column]) for column in table.dtype.names[-2:])
    for seed in range(20):
        line = ff.fit_line(x, y, method="ols", robust=True, seed=seed)
        assert gross <= set(np.flatnonzero(~line.inliers) + 1) <= gross | doubtful
        assert slopes[0] < line.slope < slopes[1]


@pytest.mark.parametrize("camera", clouds.CAMERAS)
@pytest.mark.parametrize("n", [30, 100])
def test_pixels_in_world_coordinates_are_all_kept(rng, camera, n):
    """Their exactly collinear subsets are no shapes, though the grid no longer shows in x or y."""
    kept = []
    for _ in range(60):
        x = np.arange(n)
        pixels = np.column_stack([x, np.rint(rng.uniform(0.15, 1) * x + rng.normal(0, 0.3, n))])
        kept.append(ff.fit_line(clouds.to_world(rng, pixels, camera), robust=True).inliers.mean())
    assert np.mean(kept) > 0.99


@pytest.mark.parametrize("n", [50, 200, 2000])
def test_ties_among_logarithms_of_counts_are_no_level_line(rng, n):
    seconds = np.linspace(0, 200, n)
    for _ in range(20):
        y = np.log(np.maximum(rng.poisson(80 * np.exp(-seconds / 100)), 1))
        y[::10] += 4
        line = ff.fit_line(seconds, y, method="ols", robust=True)
        assert line.slope == approx(-0.01, rel=0.2)
        assert not line.inliers[::10].any()
        assert line.inliers.mean() > 0.8


@pytest.mark.parametrize("method", ["ols", "orthogonal"])
@pytest.mark.parametrize("marker", [0, -999])
@pytest.mark.parametrize("n", [40, 200, 3000])
def test_dropouts_are_exact_but_are_not_the_line(rng, n, marker, method):
    x = np.linspace(0, 10, n)
    for _ in range(10):
        dropped = rng.permutation(n) < 0.3 * n
        y = np.where(dropped, marker, 2 * x + 5 + rng.normal(0, 0.5, n))
        line = ff.fit_line(x, y, method=method, robust=True)
        assert line.slope == approx(2, abs=0.15)
        assert not line.inliers[dropped].any()


def test_returns_at_the_largest_range_are_not_the_circle(rng):
    beyond = clouds.arc(0, 0, 120, np.linspace(0, 90, 60))
    points = np.vstack([beyond, clouds.ring(rng, (50, 40, 30), 140, 0.5)])
    assert clouds.parameters(ff.fit_circle(points, robust=True)) == approx([50, 40, 30], abs=0.3)


def test_a_level_line_beside_repeated_fault_values(rng):
    y = rng.permutation(np.repeat([5.13, 0, 99.9, -1, 7.7], [70, 10, 8, 6, 6]))
    assert np.array_equal(
        ff.fit_line(np.arange(100), np.log(y + 2), robust=True).inliers, y == 5.13
    )


@pytest.mark.parametrize("spikes", [[3], [4, 20], [0, 9, 30]])
@pytest.mark.parametrize("height", [0.2, 1, 5])
def test_spikes_on_a_turned_even_line_are_no_grid(rng, spikes, height):
    points = np.column_stack([np.arange(40.0), np.zeros(40)])
    points[spikes, 1] = height
    line = ff.fit_line(clouds.to_world(rng, points, "turned"), robust=True)
    assert np.flatnonzero(~line.inliers).tolist() == spikes


@pytest.mark.parametrize(
    ("name", "stem", "tolerance"),
    [
        ("lidR_dbh", (101.45, 152.02, 0.144), 0.01),
        ("treecrosssec_1", (2.42, -1.28, 0.22), 0.025),
        ("treecrosssec_2", (0.41, 16.1, 0.49), 0.09),
        ("treecrosssec_3", (0.2, 14.05, 0.253), 0.01),
        ("treecrosssec_4", (7.22, 8.97, 0.167), 0.015),
    ],
)
def test_tree_stems(data, name, stem, tolerance):
    """The scans come with no truth, so these stems are model-labelled from plots."""
    table = reference.table(data, f"tree_stems/{name}")
    fits = [ff.fit_circle(table["x"], table["y"], robust=True, seed=seed) for seed in range(20)]
    right = [np.abs(clouds.parameters(fit) - stem).max() < tolerance for fit in fits]
    assert right[0]
    assert sum(right) >= 18
