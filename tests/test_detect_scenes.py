"""detect_circles on small likenesses of real scenes, each with a fault of its own kind."""

import numpy as np
import pytest
from pictures import SHAPE, disc, lumpy, oval, photograph, ring
from pytest import approx
from scipy import ndimage

import fastfit as ff


def hits(found, truths, tolerance=1.5):
    """Count the truths, (x, y) or (x, y, r), that have a circle within the tolerance."""
    truths = np.atleast_2d(truths)
    gaps = np.abs(np.asarray(found)[:, None, : truths.shape[1]] - truths).max(axis=2)
    return int((gaps < tolerance).any(axis=0).sum())


def lattice(rng, count, pitch):
    return (np.indices((count, count)).reshape(2, -1).T + 0.5) * pitch + rng.random((count**2, 2))


def test_small_soft_dots_are_found_however_large_the_frame(rng):
    dots = np.tile(disc((22, 22), 10.7, 10.7, 4), (43, 43))
    found = ff.detect_circles(photograph(dots, rng, noise=3, blur=1.5))
    assert len(found) == 43 * 43
    assert np.abs(found.center % 22 - 10.7).max() < 0.3


@pytest.mark.parametrize(("radius", "blur"), [(2.7, 0), (3, 1), (6, 3)])
def test_a_lone_dot_is_found_however_large_the_frame(rng, radius, blur):
    counts = []
    for _ in range(20):
        cover = np.pad(disc((40, 40), *rng.uniform(19, 20, 2), radius), (100, 560))
        counts.append(len(ff.detect_circles(photograph(cover, rng, 2, blur))))
    assert counts.count(1) >= 19


def test_lumpy_discs(rng):
    truths = lattice(rng, 8, 37)
    cover = sum(lumpy((300, 300), *at, 8, [(3, 0.64, rng.uniform(0, 6))]) for at in truths)
    assert hits(ff.detect_circles(photograph(cover, rng, 4, 0.7)), truths) >= 60


def test_two_small_touching_colonies(rng):
    truths = [(94.3, 100.3, 6), (105.7, 100.3, 6)]
    cover = np.maximum(*[disc((200, 200), *truth) for truth in truths])
    found = [ff.detect_circles(photograph(cover, rng, 2, 0.8)) for _ in range(10)]
    assert sum(hits(circles, truths, 0.2) for circles in found) >= 18


def test_a_shaded_bubble_gives_the_outside_of_its_rim(rng):
    truths = lattice(rng, 4, 40)
    slope = np.indices((160, 160))[0] % 40 / 40 - 0.5
    inside = sum(disc((160, 160), *at, 9) for at in truths)
    rims = sum(ring((160, 160), *at, 10, 2) for at in truths)
    found = ff.detect_circles(photograph(0.5 - 0.4 * rims + 1.5 * slope * inside, rng, 3, 0.7))
    assert len(found) == hits(found, np.column_stack([truths, [11] * 16]), 1) == 16


def test_an_eyelid_is_not_a_circle(rng):
    y, x = np.indices((280, 320))
    eye = np.where(y < 50 + (x - 160) ** 2 / 600, 1, 0.6) - 0.55 * disc(x.shape, 160, 150, 42)
    assert ff.detect_circles(photograph(eye, rng, 2, 1.5)).radius == approx([42], abs=0.1)


@pytest.mark.parametrize("r", [6, 12, 25, 40])
def test_the_ends_of_slots_and_ovals_are_not_circles(rng, r):
    y, x = np.indices(SHAPE)
    slot = np.clip(r + 0.5 - np.hypot(np.maximum(abs(x - 100.2) - 1.4 * r, 0), y - 80.3), 0, 1)
    for cover in slot, oval(SHAPE, 100, 80, 2 * r, r, 0.4), oval(SHAPE, 100, 80, 2 * r, 0.7 * r, 2):
        assert not len(ff.detect_circles(photograph(cover, rng, 2, 0.7)))


@pytest.mark.parametrize("side", [8, 10, 14])
@pytest.mark.parametrize("angle", [0, 0.3, 0.785])
def test_a_crowd_of_squares_gives_nothing(rng, side, angle):
    y, x = np.indices((600, 600)) / 3
    place, pitch = (x + 1j * y) * np.exp(1j * angle), 2 * side + 3
    fine = (place.real % pitch < side) & (place.imag % pitch < side)
    cover = fine.reshape(200, 3, 200, 3).mean(axis=(1, 3))
    assert not len(ff.detect_circles(photograph(cover, rng, 3, 0.6)))


@pytest.mark.parametrize("width", np.arange(2.5, 4.6, 0.25))
def test_like_rings_get_like_answers(rng, width):
    truths = lattice(rng, 6, 32)
    ink = sum(ring((194, 194), *at, 10, width) for at in truths)
    sides = sorted(ff.detect_circles(photograph(1 - ink, rng, 3, 0.8)).ring_side)
    assert sides in (["middle"] * 36, ["inner"] * 36 + ["outer"] * 36)


@pytest.mark.parametrize("seed", range(3))
def test_grainy_powder_rings_with_and_without_a_mask_of_gaps(seed):
    rng = np.random.default_rng(seed)
    y, x = np.indices((600, 600))
    distance, angle = np.hypot(x - 300.3, y - 299.6), np.arctan2(y - 299.6, x - 300.3)
    truths = [(300.3, 299.6, r) for r in (80, 120, 160, 200, 240)]
    mean = np.full(distance.shape, 60.0)
    for _, _, r in truths:
        grains = np.interp(angle, np.linspace(-np.pi, np.pi, 3 * r), rng.lognormal(size=3 * r))
        mean += 300 * np.exp(-((distance - r) ** 2) / 2) * grains
    gaps = (y % 200 < 17) | (abs(x - 300) < 4)
    image = np.where(gaps, -1, rng.poisson(mean)).astype(np.int32)
    assert hits(ff.detect_circles(image), truths) == 5
    assert hits(ff.detect_circles(image, mask=~gaps), truths) == 5


@pytest.mark.parametrize("blur", [2, 3, 3.5])
def test_a_defocused_disc_inside_a_fainter_ring(rng, blur):
    truth = 99.6, 100.3, 40
    for outer in range(52, 72, 2):
        cover = 0.6 - 0.15 * disc((200, 200), *truth[:2], outer) - 0.47 * disc((200, 200), *truth)
        assert hits(ff.detect_circles(photograph(cover, rng, 1, blur)), truth), outer


def test_a_bore_with_glints_on_a_burred_rim(rng):
    found = 0
    angle = np.arctan2(*np.indices((140, 140)) - 70)
    for _ in range(40):
        burrs = [(periods, 0.6, rng.uniform(0, 7)) for periods in range(3, 14)]
        inner, bore, outer = (lumpy((140, 140), 70, 70, r, burrs) for r in (30.5, 32, 35.5))
        glint = (outer - inner > 0.5) & (np.cos(3 * angle + rng.uniform(0, 7)) > 0.3)
        grey = ndimage.gaussian_filter(np.where(glint, 240, 80 - 75 * bore), 0.7)
        circles = ff.detect_circles(grey + rng.normal(0, 2, grey.shape), radius=(25, 40))
        found += hits(circles, (70, 70, 32), 2.5)
    assert found >= 30


@pytest.mark.parametrize("no_data", [-9999, 65535, -3e38])
@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize("columns", [3, 60])
def test_a_no_data_border_hides_nothing(rng, no_data, noise, columns):
    image = 0.2 + 0.5 * disc(SHAPE, 70.3, 80.6, 50) + rng.normal(0, noise, SHAPE)
    image[:, -columns:] = no_data
    assert ff.detect_circles(image.astype(np.float32)).radius == approx([50], abs=0.1)
