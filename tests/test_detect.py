"""detect_circles: what it finds, how closely, what it leaves alone, and its options."""

import pickle

import labelled
import numpy as np
import pytest
import rings
from pictures import SHAPE, disc, dotted, ellipse, half_plane, photograph, polygon, ring
from pytest import approx
from scipy import ndimage

import fastfit as ff


def found_in(image, **options):
    """Return (x, y, r) rows, in order of radius."""
    rows = np.asarray(ff.detect_circles(image, **options))
    return rows[np.argsort(rows[:, 2])]


def near(rows, tolerance):
    return approx(np.reshape(rows, (-1, 3)), abs=tolerance)


@pytest.mark.parametrize(("blur", "smallest"), [(0, 3), (0, 20), (1, 5), (2, 10), (4, 25)])
def test_discs_are_measured_to_a_hundredth_of_a_pixel(rng, blur, smallest):
    truths = rng.uniform((69, 69, smallest), (71, 71, 2 * smallest), (15, 3))
    images = [photograph(disc((140, 140), *truth), blur=blur) for truth in truths]
    errors = np.vstack([found_in(image) for image in images]) - truths
    assert np.median(np.abs(errors)) < 0.01
    assert abs(errors[:, 2].mean()) < 0.02


@pytest.mark.parametrize(("noise", "r"), [(4, 8), (4, 40), (25, 30)])
def test_standard_errors_match_the_scatter(rng, noise, r):
    ratios = []
    for x, y in rng.uniform(49, 51, (60, 2)):
        (circle,) = ff.detect_circles(
            photograph(disc((100, 100), x, y, r), rng, noise, contrast=100)
        )
        errors = *(circle.center - (x, y)), circle.radius - r
        ratios.append(np.divide(errors, (*circle.center_stderr, circle.radius_stderr)))
    assert np.sqrt(np.mean(np.square(ratios))) == approx(1, abs=0.4)


@pytest.mark.parametrize("family", rings.FAMILIES)
def test_noisy_rings(family):
    samples = [rings.make(family, seed) for seed in range(5000, 5020)]
    found = [ff.detect_circles(s.image, rings="centerline", max_circles=1) for s in samples]
    assert sum(max(rings.error(*pair)) < 1 for pair in zip(found, samples, strict=True)) >= 19


def test_washer_has_two_circles_or_one_middle():
    image = photograph(ring((112, 112), 55.25, 56.5, 33, 18))
    assert found_in(image) == near([[55.25, 56.5, 24], [55.25, 56.5, 42]], 0.03)
    assert found_in(image, rings="centerline") == near([55.25, 56.5, 33], 0.03)


@pytest.mark.parametrize(("width", "blur"), [(1, 0), (2, 0), (3, 0), (3, 3)])
def test_thin_ring_is_one_circle(width, blur):
    image = photograph(ring(SHAPE, 90.3, 80.6, 60, width), blur=blur)
    assert found_in(image) == near([90.3, 80.6, 60], 0.15 if blur else 0.03)


def test_narrow_ring_of_large_radius_keeps_both_edges():
    found = found_in(photograph(ring((400, 400), 200.3, 199.6, 180, 5)))
    assert found[:, 2] == approx([177.5, 182.5], abs=0.05)


def test_bullseye():
    cover = sum(ring(SHAPE, 100.2, 80.4, r, 8) for r in (20, 36, 52, 68))
    assert found_in(cover)[:, 2] == approx(np.arange(16, 73, 8), abs=0.03)
    assert found_in(cover, rings="centerline")[:, 2] == approx([20, 36, 52, 68], abs=0.03)


@pytest.mark.parametrize("apart", [35, 55])
def test_overlapping_and_touching_discs(rng, apart):
    truths = [[60.3, 80.2, 24], [60.3 + apart, 80.6, 31]]
    cover = np.maximum(*[disc(SHAPE, *truth) for truth in truths])
    assert found_in(photograph(cover, rng, 3)) == near(truths, 0.1)


@pytest.mark.parametrize("angle", [0, 1, 2.5, 4])
def test_half_hidden_disc(rng, angle):
    cover = disc(SHAPE, 100.3, 80.6, 30) * half_plane(SHAPE, 100.3, 80.6, angle)
    circles = ff.detect_circles(photograph(cover, rng, 3))
    assert np.asarray(circles) == near([100.3, 80.6, 30], 0.1)
    assert circles.coverage == approx([0.5], abs=0.05)


@pytest.mark.parametrize("truth", [(-20, 80, 70), (0, 0, 80), (-70, 80, 200), (99.5, 79.5, 90)])
def test_circles_that_leave_the_image(truth):
    assert found_in(photograph(disc(SHAPE, *truth))) == near(truth, 0.25)


def test_faint_disc_in_uneven_light(rng):
    light = np.linspace(0, 8, SHAPE[1])
    image = photograph(disc(SHAPE, 90.3, 70.6, 35) + light, rng, noise=5, contrast=10)
    assert found_in(image) == near([90.3, 70.6, 35], 0.3)


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_faint_disc_beside_a_bright_one_in_a_deep_image(rng, dtype):
    light = 20_000 * disc(SHAPE, 140.2, 80.7, 45) + 150 * disc(SHAPE, 45.3, 70.6, 25)
    image = (light + rng.normal(1000, 5, SHAPE)).astype(dtype)
    assert found_in(image) == near([(45.3, 70.6, 25), (140.2, 80.7, 45)], 0.05)


@pytest.mark.parametrize("r", [35, 45, 60])
def test_disc_in_an_enlarged_image(rng, r):
    image = photograph(disc(SHAPE, 80.3, 90.6, r), rng, noise=2, blur=0.8).repeat(4, 0).repeat(4, 1)
    assert found_in(image) == near([4 * 80.3 + 1.5, 4 * 90.6 + 1.5, 4 * r], 1.5)


def test_disc_between_a_dark_and_a_light_ground(rng):
    cover = disc(SHAPE, 100.3, 80.6, 40)
    image = photograph(cover / 2 + (1 - cover) * half_plane(SHAPE, 95, 80, 0.3), rng, 2)
    assert found_in(image) == near([100.3, 80.6, 40], 0.1)


def test_dashed_circle():
    rows, columns = np.indices(SHAPE)
    dashes = np.sin(9 * np.arctan2(rows - 80, columns - 100)) > -0.5
    assert found_in(ring(SHAPE, 100, 80, 55, 2) * dashes) == near([100, 80, 55], 0.05)


@pytest.mark.parametrize("ratio", [0.95, 0.8, 0.65])
def test_circle_in_perspective(ratio):
    circles = ff.detect_circles(photograph(ellipse(SHAPE, 100.3, 80.6, 40, ratio, 0.7)))
    assert np.asarray(circles) == near([100.3, 80.6, 40], 0.1)
    assert circles.rms == approx([40 * (1 - ratio) / (1 + ratio) / 2**0.5], rel=0.1)


@pytest.mark.parametrize("colour", [(160, 100, 40), (40, 160, 40)])
@pytest.mark.parametrize("r", [3, 4, 6, 9, 40])
def test_edge_of_colour_alone(rng, colour, r):
    cover = disc(SHAPE, 100.3, 80.6, r)[..., None]
    image = cover * colour + (1 - cover) * 100 + rng.normal(0, 1, (*SHAPE, 3))
    assert found_in(image) == near([100.3, 80.6, r], 0.05)
    assert found_in(image[..., ::-1]) == near([100.3, 80.6, r], 0.05)


def test_edge_of_colour_and_brightness_is_reported_once(rng):
    cover = disc(SHAPE, 100.3, 80.6, 40)[..., None]
    assert found_in(cover * (250, 20, 0) + rng.normal(0, 3, (*SHAPE, 3))) == near(
        [100.3, 80.6, 40], 0.03
    )


def test_hundreds_of_small_discs():
    found = found_in(dotted(20, 20, pitch=16, r=4.2), radius=(3, 6))
    assert found % 16 == near(np.tile([7.3, 7.6, 4.2], (400, 1)), 0.05)


def test_discs_on_the_seams_of_tiles_are_reported_once():
    found = found_in(dotted(21, 23, pitch=47, r=14))
    assert len(np.unique(found[:, :2] // 47, axis=0)) == len(found) == 21 * 23


NOISES = {
    "gaussian": lambda rng: rng.normal(size=SHAPE),
    "rounded": lambda rng: photograph(np.zeros(SHAPE), rng, 0.6),
    "colour": lambda rng: rng.integers(0, 256, (*SHAPE, 3), np.uint8),
    "salt": lambda rng: rng.random(SHAPE) < 0.03,
    "photons": lambda rng: rng.poisson(0.3, SHAPE),
    "smooth": lambda rng: ndimage.gaussian_filter(rng.normal(size=SHAPE), rng.uniform(1, 6)),
    "small": lambda rng: rng.random((32, 32)),
}


@pytest.mark.parametrize("kind", NOISES)
def test_noise_has_no_circles(rng, kind):
    assert sum(len(ff.detect_circles(NOISES[kind](rng))) for _ in range(50)) <= 1


@pytest.mark.parametrize("size", [3, 4, 5, 6, 8, 11, 16, 30])
@pytest.mark.parametrize("angle", [0, 0.5])
def test_straight_patterns_have_no_circles(rng, size, angle):
    rows, columns = np.indices(SHAPE)
    place = (columns + 1j * rows) * np.exp(1j * angle)
    across, down = place.real // size, place.imag // size
    square = polygon(SHAPE, 100.3, 80.6, size, 4, angle)
    for cover in (across + down) % 2, across % 2, square:
        for noise, blur in (0, 0), (5, 0.7):
            assert not len(ff.detect_circles(photograph(cover, rng, noise, blur)))


def test_other_shapes_and_shading_have_no_circles():
    rows, columns = np.indices((300, 400))
    vignette = (200 - np.hypot(columns - 200, rows - 150) ** 2 / 2000).astype(np.uint8)
    shapes = [polygon(SHAPE, 100, 80, 35, sides, 0.2) for sides in (3, 5, 6, 8)]
    others = [vignette, vignette / 255, columns, ellipse(SHAPE, 100, 80, 40, 0.5, 1)]
    assert [len(ff.detect_circles(image)) for image in shapes + others] == [0] * 8


@pytest.mark.parametrize(("size", "power"), [(9, 0.8), (9, 1), (12, 0.8), (17, 1)])
def test_diamonds_are_no_circles(rng, size, power):
    """As on playing cards. Their sides are hollow if the power is under one."""
    rows, columns = np.indices((128 * 4, 128 * 4)) / 4
    found = 0
    for angle in rng.uniform(0, np.pi, 20):
        place = (columns % 42.3 - 21 + 1j * (rows % 42.6 - 21)) * np.exp(1j * angle) / size
        inside = np.abs(place.real) ** power + np.abs(place.imag / 0.8) ** power < 1
        cover = inside.reshape(128, 4, 128, 4).mean(axis=(1, 3))
        found += len(ff.detect_circles(photograph(cover, rng, 1, 0.5)))
    assert found <= 9  # of 180


THREE = [[30.3, 30.6, 8], [60.5, 110.2, 20], [140.7, 70.1, 40]]


@pytest.fixture(scope="module")
def three():
    return photograph(sum(disc(SHAPE, *truth) for truth in THREE))


@pytest.mark.parametrize(
    ("radius", "kept"),
    [
        ((10, 30), [1]),
        ((None, 20.1), [0, 1]),
        ((20.1, None), [2]),
        ((19.9, 20.1), [1]),
        (20.5, [1]),
        ((9, 19.9), []),
    ],
)
def test_radius_bounds(three, radius, kept):
    assert found_in(three, radius=radius) == near([THREE[index] for index in kept], 0.03)


def test_radius_bounds_apply_to_a_rings_middle():
    washer = ring(SHAPE, 100, 80, 40, 44)
    assert found_in(washer, radius=(39, 41), rings="centerline") == near([100, 80, 40], 0.05)


def test_max_circles_keeps_the_best(three):
    every = ff.detect_circles(three)
    assert np.all(np.diff(every.score) < 0)
    for most in range(5):
        assert np.array_equal(ff.detect_circles(three, max_circles=most), every[:most])


def test_polarity_and_contrast(rng):
    cover = 0.5 + 0.4 * disc(SHAPE, 50.3, 80.6, 20) - 0.2 * disc(SHAPE, 140.2, 70.6, 30)
    image = photograph(cover, rng, 1, blur=1, contrast=200)
    assert ff.detect_circles(image, polarity="light").contrast == approx([80], abs=1.5)
    assert ff.detect_circles(image, polarity="dark").contrast == approx([-40], abs=1.5)
    assert ff.detect_circles(image / 255, polarity="dark").contrast == approx([-40 / 255], rel=0.04)
    assert found_in(image, polarity="light", max_circles=1) == near([50.3, 80.6, 20], 0.05)


def test_each_circle_names_its_side_of_a_ring():
    cover = ring(SHAPE, 55, 80, 30, 16) + ring(SHAPE, 150, 50, 20, 2) + disc(SHAPE, 150, 120, 14)
    circles = ff.detect_circles(photograph(cover))
    sides = dict(zip(circles.radius.round(), circles.ring_side, strict=True))
    assert sides == {38: "outer", 22: "inner", 20: "middle", 14: "none"}
    middles = ff.detect_circles(photograph(cover), rings="centerline", polarity="light")
    assert sorted(circle.ring_side for circle in middles) == ["middle", "middle", "none"]


def faint_discs_found(**options):
    rng = np.random.default_rng(0)
    images = [photograph(disc(SHAPE, 90.3, 70.6, 20) + 1, rng, 10, contrast=4) for _ in range(40)]
    found = np.vstack([ff.detect_circles(image, **options) for image in images])
    return np.sum(np.abs(found - (90.3, 70.6, 20)).max(axis=1) < 2)


def test_a_narrow_radius_or_a_low_min_score_finds_fainter_circles():
    usual = faint_discs_found()
    assert faint_discs_found(radius=(18, 22)) >= usual + 5
    assert faint_discs_found(min_score=4) >= usual + 5


def test_min_score_keeps_the_circles_that_reach_it(three):
    every = ff.detect_circles(three)
    assert np.array_equal(ff.detect_circles(three, min_score=every.score[1:].mean()), every[:2])


def test_masked_pixels_have_no_effect(three, rng):
    mask = np.indices(SHAPE).sum(axis=0) > 100
    found = found_in(three, mask=mask)
    assert found == near(THREE[1:], 0.03)
    for junk in np.nan, rng.normal(0, 1e6, SHAPE):
        assert found_in(np.where(mask, three, junk), mask=mask) == near(found, 1e-4)
    assert np.array_equal(found_in(np.ma.array(three, mask=~mask)), found)


def test_mask_around_a_rim_and_mask_of_dead_pixels(three, rng):
    assert found_in(three, mask=ring(SHAPE, *THREE[2], 16) > 0) == near(THREE[2], 0.03)
    assert found_in(three, mask=rng.random(SHAPE) > 0.02) == near(THREE, 0.05)


def test_circle_mostly_outside_the_mask_is_left_out(three):
    assert found_in(three, mask=np.indices(SHAPE)[1] < 135) == near(THREE[:2], 0.03)
    assert not len(ff.detect_circles(three, mask=np.zeros(SHAPE, bool)))


def test_result(three):
    circles = pickle.loads(pickle.dumps(ff.detect_circles(three)))
    assert circles.method == circles[0].method == "edges"
    assert circles.coverage.tolist() == [1, 1, 1]
    assert circles[0].score == circles.score[0]
    assert {"center_x", "radius_stderr", "score", "coverage"} <= circles.to_dict().keys()
    assert np.asarray(ff.detect_circles(np.zeros(SHAPE))).shape == (0, 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rings": "middle"}, "rings must be"),
        ({"radius": (5, 2)}, "radius bounds"),
        ({"radius": -1}, "radius must be positive"),
        ({"polarity": "bright"}, "polarity must be"),
        ({"min_score": -1}, "min_score must be"),
        ({"min_score": np.nan}, "min_score must be"),
        ({"max_circles": -1}, "max_circles must be at least"),
        ({"mask": np.ones((3, 3))}, "mask must have the image's shape"),
    ],
)
def test_bad_options(three, options, message):
    with pytest.raises(ValueError, match=message):
        ff.detect_circles(three, **options)


# The better of OpenCV's EdgeDrawing and HOUGH_GRADIENT_ALT at their defaults; for the bubbles,
# which both mostly miss, a tenth more.
PEERS = dict(zip(labelled.SETS, (0.73, 0.63, 0.57, 0.43, 0.89, 0.97, 0.92, 0.49), strict=True))


@pytest.mark.parametrize("name", labelled.SETS)
def test_labelled_photographs(data, name):
    assert labelled.score(ff.detect_circles, labelled.load(data, name))[2] >= PEERS[name]


def test_whole_calibration_targets(data):
    for image, truth in labelled.load(data, "dots"):
        assert labelled.share_of_dots(ff.detect_circles(image), truth) >= 0.95
