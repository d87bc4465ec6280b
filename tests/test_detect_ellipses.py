"""detect_ellipses: what it finds, and how closely."""

import pickle

import labelled
import numpy as np
import pytest
from pictures import SHAPE, half_plane, oval, photograph, polygon
from pytest import approx
from scipy import ndimage

import fastfit as ff


def random_ellipse(rng, ratio, smallest=30):
    a = rng.uniform(smallest, 70)
    return np.array([100 + rng.random(), 80 + rng.random(), a, a * ratio, rng.uniform(-1.5, 1.5)])


def by_size(found):
    rows = np.asarray(found)
    return rows[np.argsort(rows[:, 2])]


@pytest.mark.parametrize("ratio", [0.9, 0.5, 0.3, 0.2])
def test_rendered_ellipses_are_measured_to_a_fiftieth_of_a_pixel(rng, ratio):
    truths = np.array([random_ellipse(rng, ratio) for _ in range(12)])
    found = np.vstack([ff.detect_ellipses(photograph(oval(SHAPE, *truth))) for truth in truths])
    assert np.median(np.abs(found - truths), axis=0).max() < 0.02
    assert np.abs(found - truths).max() < 0.1


def test_standard_errors_match_the_scatter(rng):
    ratios = []
    for _ in range(40):
        truth = random_ellipse(rng, 0.6)
        (found,) = ff.detect_ellipses(photograph(oval(SHAPE, *truth), rng, 6, contrast=100))
        errors = np.r_[found.center, found.axes] - truth[:4]
        ratios.append(errors / np.r_[found.center_stderr, found.axes_stderr])
    assert np.sqrt(np.mean(np.square(ratios))) == approx(1, abs=0.4)


@pytest.mark.parametrize(("ratio", "least"), [(0.8, 16), (0.5, 12), (0.3, 10)])
def test_half_hidden_ellipses(rng, ratio, least):
    found = 0
    for _ in range(20):
        truth = random_ellipse(rng, ratio, smallest=40)
        cover = oval(SHAPE, *truth) * half_plane(SHAPE, *truth[:2], rng.uniform(0, 7))
        rows = np.asarray(ff.detect_ellipses(photograph(cover, rng, 2, 0.7)))
        found += (labelled.overlap(rows, truth[None]) > 0.9).any()
    assert found >= least


def test_overlapping_ellipses_filled_and_in_outline(rng):
    truths = np.array([[80.3, 70.2, 50, 22, 0.5], [115.6, 90.1, 60, 25, -0.7]])
    filled = np.maximum(*[oval(SHAPE, *truth) for truth in truths])
    pen = np.array([0, 0, 1, 1, 0])
    drawn = np.maximum(*[oval(SHAPE, *t + pen) - oval(SHAPE, *t - pen) for t in truths])
    for cover in filled, drawn:
        assert by_size(ff.detect_ellipses(photograph(cover, rng, 2))) == approx(truths, abs=0.3)


def test_controls_and_fields():
    outer, inner = [100.3, 80.6, 70, 40, 0.3], [100.3, 80.6, 55, 25, 0.3]
    image = photograph(oval(SHAPE, *outer) - oval(SHAPE, *inner))
    both = pickle.loads(pickle.dumps(ff.detect_ellipses(image)))
    assert np.asarray(both) == approx(np.array([outer, inner]), abs=0.02)
    assert both.ring_side.tolist() == ["outer", "inner"]
    assert both.contrast == approx([170, -170], abs=3)
    for options, expected in [
        ({"polarity": "dark"}, inner),
        ({"radius": (50, 60)}, outer),
        ({"max_ellipses": 1}, outer),
        ({"rings": "centerline"}, np.mean([outer, inner], axis=0)),
    ]:
        assert np.asarray(ff.detect_ellipses(image, **options)) == approx(
            np.array([expected]), abs=0.02
        )
    with pytest.raises(ValueError, match="max_ellipses must be at least"):
        ff.detect_ellipses(image, max_ellipses=-1)


def test_noise_and_polygons_give_nothing(rng):
    noises = [ndimage.gaussian_filter(rng.normal(size=SHAPE), blur) for blur in [0, 1, 2, 4] * 5]
    polygons = [polygon(SHAPE, 100, 80, 35, sides, 0.2) for sides in (3, 4, 5, 6)]
    board = np.indices(SHAPE) // np.array([9, 14])[:, None, None]
    for image in *noises, *polygons, board.sum(axis=0) % 2:
        assert np.asarray(ff.detect_ellipses(image)).shape == (0, 5)


# OpenCV's EdgeDrawing at its defaults, on the whole of each set.
PEER = dict(zip(labelled.ELLIPSE_SETS, (0.51, 0.50, 0.55, 0.94, 0.78), strict=True))


@pytest.mark.parametrize("name", labelled.ELLIPSE_SETS)
def test_labelled_photographs_are_level_with_the_peer_or_better(data, name):
    assert labelled.score(ff.detect_ellipses, labelled.load(data, name))[2] > PEER[name] - 0.02
