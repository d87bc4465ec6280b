"""Every line or circle in a cloud."""

import pickle

import clouds
import numpy as np
import pictures
import pytest
import reference
from pytest import approx
from scipy import ndimage

import fastfit as ff

both = pytest.mark.parametrize("find", [ff.find_lines, ff.find_circles])
CORNERS = np.array([(5, 5), (95, 8), (90, 70), (8, 60)])


def room(rng, noise=0.1, share=0.1):
    """Four walls and a pillar that is seen from one side."""
    walls = [clouds.segment(rng, CORNERS[i], CORNERS[i - 1], 150, noise) for i in range(4)]
    return clouds.cluttered(rng, [*walls, clouds.ring(rng, (40, 35, 6), 60, noise, 180)], share)


@pytest.mark.parametrize(("n", "threshold"), [(400, None), (800, None), (800, 0.9)])
def test_four_overlapping_circles_in_clutter(rng, n, threshold):
    right = 0
    for _ in range(80):
        points, truth = clouds.four_circles(rng, n)
        found = ff.find_circles(points, threshold=threshold)
        right += clouds.matches(found, truth, 0.5) == len(found) == 4
    assert right >= 76


@both
@pytest.mark.parametrize("n", [30, 200, 1000])
def test_noise_holds_nothing(rng, find, n):
    assert np.mean([len(find(rng.uniform(0, 100, (n, 2)))) for _ in range(60)]) < 0.1


@both
def test_lattices_and_blobs_hold_nothing(rng, find):
    assert len(find(rng.integers(0, 100, (3000, 2)))) == 0
    centres = np.repeat(clouds.arc(0, 0, 40, np.arange(6) * 60), 80, axis=0)
    assert len(find(centres + rng.normal(0, 2, centres.shape))) == 0


@pytest.mark.parametrize("share", [0, 0.3])
def test_fifty_small_circles(rng, share):
    cells = np.column_stack(np.divmod(np.arange(50), 8)) * 12.5 + 6 + rng.uniform(-2, 2, (50, 2))
    truth = np.column_stack([cells, rng.uniform(1.5, 3.5, 50)])
    points = clouds.cluttered(rng, [clouds.ring(rng, c, 30, 0.05) for c in truth], share)
    found = ff.find_circles(points)
    assert clouds.matches(found, truth, 0.1) == len(found) == 50


@pytest.mark.parametrize("radii", [(20, 21), (20, 23), (10, 15, 20, 25, 30)])
def test_concentric_circles_stay_apart(rng, radii):
    rings = [clouds.ring(rng, (50, 50, radius), 100, 0.1) for radius in radii]
    assert sorted(ff.find_circles(clouds.cluttered(rng, rings, 0.3)).radius) == approx(
        radii, abs=0.05
    )


@pytest.mark.parametrize("noise", [0, 0.1])
def test_walls_are_lines_and_the_pillar_is_a_circle(rng, noise):
    right = 0
    for _ in range(20):
        points = room(rng, noise)
        circles, lines = ff.find_circles(points), ff.find_lines(points)
        right += (len(circles), len(lines)) == (1, 4)
        assert np.asarray(circles)[0] == approx([40, 35, 6], abs=0.15)
        assert circles.coverage[0] == approx(0.5, abs=0.15)
        distances = np.linalg.norm(lines.endpoints[:4].reshape(8, 1, 2) - CORNERS, axis=2)
        assert np.sort(distances, axis=0)[:2].max() < 8  # two ends at each corner
    assert right >= 17


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize(("lobes", "depth"), [(2, 0.005), (2, 0.03), (3, 0.01)])
def test_an_outline_that_is_not_quite_round_is_one_circle(rng, lobes, depth, noise):
    angle = np.linspace(0, 2 * np.pi, 300, endpoint=False)
    radius = 50 * (1 + depth * np.cos(lobes * angle + 1)) + rng.normal(0, noise, 300)
    x, y = radius * np.cos(angle), radius * np.sin(angle)
    found = ff.find_circles(np.append(x, x + 200), np.append(y, y))
    assert clouds.matches(found, [(0, 0, 50), (200, 0, 50)], 0.05) == len(found) == 2
    assert found.inliers.mean() > 0.99
    assert found.coverage == approx(1, abs=0.02)


@pytest.mark.parametrize(
    "arcs",
    [
        [(0, 0, 50, 0, 180), (0, 0, 52, 180, 360)],  # a step
        [(0, 0, 50, 0, 360), (0, 0, 51, 0, 360)],  # concentric
        [(0, 0, 50, 0, 360), (1, 0, 50, 0, 360)],  # nearly the same
        [(0, 0, 50, 0, 180), (20, 0, 30, 180, 360)],  # a spiral, with no kink
        [(0, 0, 50, 0, 60), (-10, 0, 60, -50, 0)],  # short arcs, with no kink
    ],
)
def test_different_arcs_are_not_joined(rng, arcs):
    points = np.vstack([clouds.arc(*arc[:3], np.linspace(*arc[3:], 200)) for arc in arcs])
    found = ff.find_circles(points + rng.normal(0, 0.01, points.shape))
    assert clouds.matches(found, [arc[:3] for arc in arcs], 0.2) == len(found) == 2


def test_straight_pieces_are_not_strung_into_a_circle(rng):
    count = 0
    for _ in range(40):
        angles = np.arange(8) * 45 + rng.uniform(-5, 5, 8)
        halves = clouds.arc(0, 0, 6, angles + rng.choice([65, 115], 8))  # 25 degrees off tangent
        points = np.vstack(clouds.arc(0, 0, 50, angles) + np.linspace(-halves, halves, 6))
        count += len(ff.find_circles(points + rng.normal(0, 0.4, points.shape)))
    assert count <= 10


@both
@pytest.mark.parametrize("threshold", [None, 0.3])
def test_labels_belong_to_the_shapes(rng, find, threshold):
    points = np.vstack([room(rng), clouds.four_circles(rng, 400, 0, 0.1)[0] + (120, 0)])
    found = find(points, threshold=threshold)
    labelled = np.flatnonzero(found.labels >= 0)
    distances = np.abs(found.residuals(points))[found.labels[labelled], labelled]
    assert (distances <= found.threshold[found.labels[labelled]]).all()
    assert np.bincount(found.labels[labelled]).tolist() == sorted(found.n, reverse=True)
    fit = ff.fit_line if find is ff.find_lines else ff.fit_circle
    for shape in found:
        assert shape.residuals(points) == approx(fit(points[shape.inliers]).residuals(points))


def test_crossing_points_go_to_the_nearer_line(rng):
    rising = clouds.segment(rng, (0, 40), (100, 60), 500, 0.3)
    points = np.vstack([rising, clouds.segment(rng, (0, 60), (100, 40), 400, 0.3)])
    lines = ff.find_lines(points)
    distances = np.abs(lines.residuals(points))
    shared = (distances <= lines.threshold[:, None]).all(axis=0)
    assert shared.sum() > 10
    assert np.array_equal(lines.labels[shared], distances.argmin(axis=0)[shared])


@pytest.mark.parametrize(("max_gap", "count"), [(None, 2), (5, 2), (25, 1), (np.inf, 1)])
def test_lines_split_at_gaps(rng, max_gap, count):
    x = np.concatenate([np.linspace(0, 40, 80), np.linspace(60, 100, 70)])
    lines = ff.find_lines(x, 0.2 * x + rng.normal(0, 0.1, 150), max_gap=max_gap)
    ends = [0, 40, 60, 100] if count == 2 else [0, 100]
    assert np.sort(lines.endpoints[..., 0].ravel()) == approx(ends, abs=0.6)


def test_pixels_of_a_shallow_line_are_one_line():
    x = np.arange(200)
    assert ff.find_lines(x, np.rint(0.04 * x).astype(int)).n.tolist() == [200]


@pytest.mark.parametrize("camera", [None, *clouds.CAMERAS])
@pytest.mark.parametrize("angle", [0.02, 0.4, 1.1])
def test_pixel_outline_of_a_plate_with_holes(rng, camera, angle):
    plate = pictures.polygon((300, 300), 150.2, 149.7, 100, 4, angle)
    for hole in [(110.3, 120, 15), (190, 150.4, 25)]:
        plate -= pictures.disc(plate.shape, *hole)
    points = np.argwhere((plate > 0.5) & ~ndimage.binary_erosion(plate > 0.5))
    if camera:
        points = clouds.to_world(rng, points, camera)
    assert (len(ff.find_lines(points)), len(ff.find_circles(points))) == (4, 2)


@pytest.mark.parametrize("order", [1, -1])
def test_evenly_ruled_lines_are_no_rounding(order):
    points = np.mgrid[0:100, 0:100:10].reshape(2, -1)[::order]
    assert ff.find_lines(*points).n.tolist() == [100] * 10


def test_errors_of_arithmetic_do_not_cut_a_wall():
    angle = np.linspace(0.3, 2.8, 300)
    reach = 3 / (np.sin(angle) + 1e-10)  # as a simulator avoids dividing by zero
    assert ff.find_lines(reach * np.cos(angle), reach * np.sin(angle)).n.tolist() == [300]


def test_a_thick_frame_is_no_circle():
    frame = np.ones((53, 63), bool)
    frame[3:-3, 3:-3] = False
    assert len(ff.find_circles(np.argwhere(frame))) == 0
    assert len(ff.find_lines(np.argwhere(frame))) == 4


def test_a_small_exact_corner():
    steps = np.arange(12)
    lines = ff.find_lines(np.append(steps, 0 * steps[1:]), np.append(0 * steps, steps[1:]))
    assert sorted(lines.angle) == [0, np.pi / 2]


def test_repeated_points_count_once(rng):
    points = np.repeat(room(rng, share=0.3), 3, axis=0)
    lines = ff.find_lines(points)
    assert (len(lines), len(ff.find_circles(points))) == (4, 1)
    assert (lines.labels.reshape(-1, 3) == lines.labels[::3, None]).all()


def test_limits_keep_the_best(rng):
    truth = np.array([(20, 20, 10), (70, 30, 20), (40, 75, 15)])
    points = np.vstack(
        [clouds.ring(rng, c, n, 0.1) for c, n in zip(truth, (50, 90, 70), strict=True)]
    )
    best = ff.find_circles(points, max_circles=2)
    assert np.asarray(best) == approx(truth[1:], abs=0.1)
    assert set(best.labels[:50]) == {-1}
    assert np.asarray(ff.find_circles(points, radius=(8, 12))) == approx(truth[:1], abs=0.1)
    assert ff.find_circles(points, radius=15).radius.tolist() == [15]
    assert len(ff.find_lines(room(rng), max_lines=1)) == 1


@pytest.mark.parametrize(("scale", "shift"), [(1e-140, 0), (1e140, 0), (1e-2, 5e6)])
def test_scale_and_offset(rng, scale, shift):
    points, truth = clouds.four_circles(rng, 600, 0.3)
    found = (np.asarray(ff.find_circles(points * scale + shift)) - [shift, shift, 0]) / scale
    assert clouds.matches(found, truth, 0.3) == len(found) == 4


def test_large_shapes_give_the_same_bits_on_any_threads(rng):
    points, truth = clouds.four_circles(rng, 20_000, 0.3)
    with ff.set_workers(1):
        alone = ff.find_circles(points)
    with ff.set_workers(3):
        assert pickle.dumps(ff.find_circles(points)) == pickle.dumps(alone)
    assert clouds.matches(alone, truth, 0.05) == len(alone) == 4


@both
@pytest.mark.parametrize("n", [0, 1, 4, 100])
def test_nothing_is_an_empty_result(find, n):
    found = find(np.ones((n, 2)))
    assert (len(found), found.labels.tolist()) == (0, [-1] * n)
    assert all(len(column) == 0 for column in found.to_dict().values())


@both
def test_nan_and_masked_points(rng, find):
    points = np.ma.array(room(rng))
    points[3], points[8] = np.nan, np.ma.masked
    with pytest.raises(ValueError, match="NaN at index 3"):
        find(points)
    found = find(points, nan_policy="omit")
    assert len(found) > 0
    assert found.labels[[3, 8]].tolist() == [-1, -1]


def test_bad_options_and_too_many_points():
    with pytest.raises(ValueError, match="max_gap must be positive"):
        ff.find_lines([0, 1], [0, 1], max_gap=0)
    with pytest.raises(ValueError, match="max_circles must be at least 0"):
        ff.find_circles([0, 1], [0, 1], max_circles=-1)
    with pytest.raises(ValueError, match="at most 100,000,000 points"):
        ff.find_lines(np.broadcast_to(1.0, (10**9, 2)))


def test_walls_of_real_scans(data):
    scans = reference.lidar_scans(data)
    walls = [ff.find_lines(scan) for scan in scans]
    assert np.mean([found.inliers.mean() for found in walls]) > 0.75
    assert 4 < np.mean([len(found) for found in walls]) < 8
    assert np.median(np.concatenate([found.rms for found in walls])) < 0.01
    assert np.mean([len(ff.find_circles(scan)) for scan in scans]) < 0.3
