"""The finder on likenesses of real clouds: many shapes, rough ones, and rivals for the points."""

import clouds
import numpy as np
import pytest
import scenes
from pytest import approx
from scipy import ndimage

import fastfit as ff

FINDERS = [ff.find_lines, ff.find_circles, ff.find_ellipses]


def counts(points):
    return [len(find(points)) for find in FINDERS]


@pytest.mark.parametrize("shape", [(1, 10), (1, 50), (1, 1000), (20, 20)])
@pytest.mark.parametrize("radius", [None, 1])
def test_rows_and_plates_of_rings_come_back_whole(rng, shape, radius):
    points, centres = scenes.plate(rng, *shape)
    for seed in range(3):
        found = ff.find_circles(points, radius=radius, seed=seed)
        assert sorted(found.center.round().tolist()) == centres.tolist()
        assert found.radius == approx(1, abs=0.01)
    assert len(ff.find_lines(points)) == 0


@pytest.mark.parametrize("shape", [(1, 10), (1, 2500), (30, 30)])
def test_rows_and_plates_of_dashes_come_back_whole(rng, shape):
    points = scenes.dashes(rng, *shape)
    for seed in range(3):
        assert len(ff.find_lines(points, seed=seed)) == np.prod(shape)
    assert len(ff.find_circles(points)) == 0


def test_no_giant_circle_is_strung_through_small_ones(rng):
    centres = 3.0 * np.indices((20, 20)).reshape(2, -1).T
    points = np.vstack([clouds.ring(rng, (*centre, 1), 20, 0.01) for centre in centres])
    assert max(ff.find_circles(points, seed=seed).radius.max() for seed in range(8)) < 2


def test_a_rough_stem_is_one_circle(rng):
    for _ in range(20):
        angle = rng.uniform(0, 2 * np.pi, 350)
        radius = 1 + 0.09 * np.cos(2 * angle) + 0.06 * np.sin(3 * angle) + rng.normal(0, 0.05, 350)
        found = ff.find_circles(radius * np.cos(angle), radius * np.sin(angle))
        assert clouds.matches(found, [(0, 0, 1)], 0.15) == len(found) == 1


def test_twigs_and_foliage_are_not_circles(rng):
    stems = others = 0
    for _ in range(40):
        parts = [clouds.ring(rng, (0, 0, 0.1), 100, 0.005)]
        for heading in rng.uniform(0, 360, 12):
            reach = rng.uniform(0.1, 0.9)
            ends = np.vstack([clouds.arc(0, 0, reach + more, [heading]) for more in (0, 0.25)])
            parts.append(clouds.segment(rng, *ends, 15, 0.008))
        for _ in range(25):
            parts.append(rng.normal(rng.uniform(-1.2, 1.2, 2), 0.03, (rng.integers(5, 40), 2)))
        found = ff.find_circles(np.vstack(parts).round(2), radius=(0.05, 0.3))
        stem = clouds.matches(found, [(0, 0, 0.1)], 0.02)
        stems, others = stems + stem, others + len(found) - stem
    assert stems >= 39
    assert others <= 8


def test_a_corridor_with_pillars_is_not_one_fat_line(rng):
    for _ in range(10):
        x, side = rng.uniform(0, 40, 8000), rng.choice([-1, 1], 8000)
        walls = np.column_stack([x, side]) + rng.normal(0, 0.04, (8000, 2))
        pillars = np.column_stack([(x / 1.5).round() * 1.5, 1.3 * side])
        pillars += rng.normal(0, 0.12, pillars.shape)
        lines = ff.find_lines(np.where(x[:, None] < 24, pillars, walls))
        assert lines.rms.max() < 0.5
        assert lines.inliers[x > 25].mean() > 0.95


def test_a_stepped_edge_is_one_line(rng):
    edges = []
    for place in range(40, 620, 50):
        wobble = ndimage.gaussian_filter1d(rng.normal(size=640), 6)
        across = np.floor(place + 0.5 + 0.4 * wobble / wobble.std())
        edges.append(np.column_stack([across, np.arange(640)]))
    assert len(ff.find_lines(edges)) == 12


def test_rims_around_textured_faces(rng):
    y, x = np.indices((300, 380))
    truth = [(40 + 60 * i, 45 + 70 * j, rng.uniform(19, 27)) for i in range(6) for j in range(4)]
    edges = np.zeros(x.shape, bool)
    for across, up, radius in truth:
        depth = radius - np.hypot(x - across, y - up)
        edges |= (np.abs(depth) < 0.5) | ((depth > 2) & (rng.random(x.shape) < 0.25))
    assert clouds.matches(ff.find_circles(x[edges], y[edges]), truth, 1.5) >= 22


def test_the_simplest_shape_wins_and_a_circle_is_an_ellipse_too(rng):
    right = 0
    for _ in range(40):
        oval = scenes.ellipse(rng, (30, 30, 20, rng.uniform(4, 14), rng.uniform(0, 3)), 150, 0.15)
        ring = clouds.ring(rng, (70, 70, 15), 100, 0.15)
        wall = clouds.segment(rng, (5, 90), (40, 70), 80, 0.15)
        right += counts(clouds.cluttered(rng, [oval, ring, wall], 0.2)) == [1, 1, 2]
    assert right >= 37


def test_half_a_circle_is_an_ellipse_as_half_an_oval_is(rng):
    right = 0
    for start in rng.uniform(0, 360, 40):
        rim = clouds.arc(50, 50, 24, start + np.linspace(0, 180, 80))
        found = ff.find_ellipses(rng.normal(rim, 0.1))
        right += len(found) == 1 and found.axes[0] == approx([24, 24], abs=1.5)
    assert right >= 37


@pytest.mark.parametrize("sides", [3, 4, 6])
def test_a_polygon_is_its_sides(rng, sides):
    corners = clouds.arc(0, 0, 50, np.arange(sides) * 360 / sides + 10)
    right = 0
    for _ in range(20):
        edges = [clouds.segment(rng, corners[i], corners[i - 1], 60, 0.2) for i in range(sides)]
        right += counts(edges) == [sides, 0, 0]
    assert right >= 18


def test_two_walls_are_no_ellipse(rng):
    for _ in range(20):
        assert counts([clouds.segment(rng, (0, y), (40, y), 500, 0.04) for y in (0, 2)]) == [
            2,
            0,
            0,
        ]


def test_three_overlapping_ellipses_in_clutter(rng):
    right = 0
    for _ in range(40):
        truth = rng.uniform([30, 30, 18, 6, -1.5], [70, 70, 28, 13, 1.5], (3, 5))
        points = clouds.cluttered(rng, [scenes.ellipse(rng, each, 120, 0.2) for each in truth], 0.3)
        found = np.asarray(ff.find_ellipses(points))
        right += clouds.matches(found[:, :4], truth[:, :4], 0.5) == len(found) == 3
    assert right >= 34


def test_an_ellipse_is_the_fit_of_its_labelled_points(rng):
    parts = [
        scenes.ellipse(rng, (30, 30, 20, 10, 0.3), 200, 0.1, 270),
        scenes.ellipse(rng, (70, 70, 15, 5, -1), 100, 0.1),
    ]
    points = clouds.cluttered(rng, parts, 0.2)
    found = ff.find_ellipses(points)
    assert found.coverage == approx([0.75, 1], abs=0.1)
    for shape in found:
        own = points[shape.inliers]
        assert shape.axes == approx(ff.fit_ellipse(own).axes)
        assert np.abs(shape.residuals(own)).max() <= shape.threshold
    assert ff.find_ellipses(points, max_ellipses=1).n.tolist() == found.n[:1].tolist()
    with pytest.raises(ValueError, match="max_ellipses must be at least 0"):
        ff.find_ellipses(points, max_ellipses=-1)


@pytest.mark.parametrize("n", [0, 30, 1000])
def test_noise_holds_no_ellipse(rng, n):
    assert np.mean([len(ff.find_ellipses(rng.random((n, 2)))) for _ in range(30)]) < 0.1


@pytest.mark.parametrize("find", FINDERS)
def test_a_list_of_contours_is_one_cloud(rng, find):
    parts = [
        clouds.ring(rng, (0, 0, 5), 60, 0.02),
        np.empty((0, 2)),
        clouds.segment(rng, (9, 0), (9, 20), 45, 0.02),
    ]
    labels = find(np.vstack(parts)).labels
    assert labels.max() == 0
    assert np.array_equal(find(parts).labels, labels)
    assert np.array_equal(find(tuple(part[:, None] for part in parts)).labels, labels)
    x, y = ([part[:, axis] for part in parts] for axis in range(2))
    assert np.array_equal(find(x, y).labels, labels)
    with pytest.raises(ValueError, match="same lengths"):
        find(x, y[::-1])


@pytest.mark.parametrize("radius", [None, (0.03, 1), 0.2])
def test_half_seen_stems_are_found_within_bounds_too(rng, radius):
    for _ in range(10):
        truth = np.column_stack([3.0 * np.arange(8), rng.uniform(0, 30, 8), np.full(8, 0.2)])
        bark = [clouds.ring(rng, stem, 150, 0.004, 180) for stem in truth]
        twigs = [stem[:2] + rng.uniform(-0.6, 0.6, (100, 2)) for stem in truth]
        found = ff.find_circles(bark + twigs, radius=radius)
        assert clouds.matches(found, truth, 0.01) == len(found) == 8
