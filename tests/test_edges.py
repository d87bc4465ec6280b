"""Edge chains and straight segments, on rendered scenes."""

import numpy as np
import parts
import pytest
from parts import bar, disc, exposed, right_of
from pytest import approx
from scipy.ndimage import gaussian_filter

import fastfit as ff

SHAPE, MIDDLE = (200, 240), np.array([120.3, 99.6])
ROWS, COLUMNS = np.indices(SHAPE)


def lengths(lines):
    return np.linalg.norm(lines.endpoints[:, 1] - lines.endpoints[:, 0], axis=1)


def rectangle(angle, half=(70, 40)):
    """Return its coverage, and its corners."""
    cover = bar(SHAPE, MIDDLE, angle, 2 * half[1]) * bar(
        SHAPE, MIDDLE, angle + np.pi / 2, 2 * half[0]
    )
    corners = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)]) * half @ [1, 1j] * np.exp(1j * angle)
    return cover, corners + MIDDLE @ [1, 1j]


@pytest.mark.parametrize("angle", np.arange(8) * np.pi / 16)
def test_the_sides_of_a_rectangle_end_at_its_corners(rng, angle):
    cover, corners = rectangle(angle)
    lines = ff.detect_lines(exposed(cover, rng))
    assert lengths(lines) == approx([140, 140, 80, 80], abs=0.5)
    starts, ends = (lines.endpoints @ [1, 1j]).T
    assert abs(np.r_[starts, ends][:, None] - corners).min(axis=1).max() < 0.35
    assert (((MIDDLE @ [1, 1j] - starts) / (ends - starts)).imag > 0).all()  # light on the right
    assert lines.contrast == approx(100, rel=0.08) and not lines.is_stroke.any()
    assert np.sin(2 * (lines.angle - angle)) == approx(0, abs=3e-3)


@pytest.mark.parametrize("blur", [0, 0.7])
def test_nothing_in_noise(rng, blur):
    images = [gaussian_filter(rng.normal(size=(300, 400)), blur) for _ in range(10)]
    assert sum(len(ff.detect_lines(image)) for image in images) <= blur * 3
    assert blur or not any(ff.detect_edges(image) for image in images)


@pytest.mark.parametrize("image", [np.zeros((50, 50)), np.eye(3), COLUMNS // 9, COLUMNS * 0.1])
def test_nothing_in_flat_images_and_ramps(image):
    assert ff.detect_lines(image).endpoints.shape == (0, 2, 2)
    assert ff.detect_edges(image) == []


@pytest.mark.parametrize("radius", [6, 12, 25, 50, 90, 250])
@pytest.mark.parametrize("noise", [0, 3])
def test_a_circle_is_not_a_polygon(rng, radius, noise):
    side = 2 * radius + 30
    cover = disc((side, side), rng.uniform(-1, 1, 2) + side / 2, radius)
    assert len(ff.detect_lines(exposed(cover, rng, noise=noise))) == 0


def test_a_slot_keeps_its_straight_sides(rng):
    cover = parts.region(
        SHAPE, lambda x, y: 30 - np.hypot(np.maximum(abs(x - 120) - 50, 0), y - 99.7)
    )
    lines = ff.detect_lines(exposed(cover, rng))
    assert lengths(lines) == approx([105, 105], abs=7)
    assert sorted(lines.point[:, 1]) == approx([69.7, 129.7], abs=0.05)


@pytest.mark.parametrize("angle", [0, 0.4, np.pi / 4])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("offsets", [(0,), (0, 4), (0, 5, 10, 15)])
def test_thin_strokes_give_their_middles_and_stay_apart(rng, angle, sign, offsets):
    normal = np.array([-np.sin(angle), np.cos(angle)])
    cover = sum(bar(SHAPE, MIDDLE + offset * normal, angle, 1, blur=0.5) for offset in offsets)
    lines = ff.detect_lines(exposed(0.5 + sign * cover, rng), max_gap=20)
    assert np.sort((lines.point - MIDDLE) @ normal) == approx(offsets, abs=0.3)
    assert lines.is_stroke.all() and (sign * lines.contrast > 0).all()


def test_a_wide_stroke_gives_its_sides(rng):
    lines = ff.detect_lines(exposed(bar(SHAPE, MIDDLE, 0, 6), rng))
    assert sorted(lines.point[:, 1]) == approx([96.6, 102.6], abs=0.05)


def test_max_gap_joins_collinear_pieces(rng):
    dashes = (COLUMNS % 40 < 28) & (COLUMNS >= 40) & (COLUMNS < 200)
    image = exposed(bar(SHAPE, MIDDLE, 0, 1) * dashes, rng)
    assert lengths(ff.detect_lines(image, max_gap=10)) == approx([28] * 4, abs=0.6)
    (joined,) = ff.detect_lines(image, max_gap=14, min_length=100)
    assert np.sort(joined.endpoints[:, 0]) == approx([39.5, 187.5], abs=0.4)
    assert joined.coverage == approx(112 / 148, abs=0.02)
    assert len(ff.detect_lines(image, min_length=30)) == 0
    assert len(ff.detect_lines(image, max_gap=np.inf)) == 1


def test_long_lines_that_a_lens_bows_stay_whole_and_apart(rng):
    y, x = np.indices((120, 2000))
    rows, whole = np.array([30, 35, 60]), 0
    for sag in rng.uniform(2, 6, 10):
        across = y - 0.02 * x - sag * (x / 1000 - 1) ** 2
        cover = sum(np.exp(-((across - row) ** 2)) for row in rows)
        lines = ff.detect_lines(exposed(cover, rng), min_length=1850)
        middles = lines.predict(1000) - 20 - sag / 3
        assert (abs(middles[:, None] - rows).min(axis=1) < 0.4).all()
        whole += len(lines)
    assert whole >= 24


def test_a_shallow_corner_is_kept(rng):
    y, x = np.indices((60, 1000))
    lines = ff.detect_lines(exposed(np.tanh(y - 20 - 0.04 * np.maximum(x - 500, 0)) / 2, rng))
    assert lengths(lines) == approx([500, 500], abs=30)


def test_a_chessboard_gives_whole_lines(rng):
    image = exposed(gaussian_filter((ROWS // 40 + COLUMNS // 40) % 2 * 1.0, 0.7), rng)
    assert lengths(ff.detect_lines(image)) == approx([238] * 4 + [198] * 5, abs=3)


@pytest.mark.parametrize(
    ("blur", "contrast", "noise"), [(5, 100, 2), (1, 10, 8), (1, 25, 8), (2.5, 60, 3)]
)
def test_soft_and_faint_edges_are_found_whole(rng, blur, contrast, noise):
    whole = 0
    for angle in rng.uniform(-0.5, 0.5, 10):
        lines = ff.detect_lines(
            exposed(right_of(SHAPE, MIDDLE, angle, 0, blur), rng, contrast, noise)
        )
        whole += (
            len(lines) == 1
            and lengths(lines)[0] > 200
            and abs(lines[0].residuals([MIDDLE])[0]) < 0.5
        )
    assert whole >= 8


def test_an_edge_of_colour_alone(rng):
    red = exposed(rectangle(0.2)[0], rng)
    image = np.dstack([red, np.full(SHAPE, 99, np.uint8), 255 - red])
    assert lengths(ff.detect_lines(image)) == approx([140, 140, 80, 80], abs=1)
    assert len(ff.detect_lines(np.dstack([red, red // 2, red // 9]))) == 4


def test_a_mask_hides_edges_and_makes_none(rng):
    image, mask = exposed(rectangle(0)[0], rng), (COLUMNS > 100) & (ROWS + COLUMNS > 130)
    lines = ff.detect_lines(np.where(mask, image, np.nan), mask=mask)
    assert lengths(lines) == approx([88, 88, 80], abs=2.5)
    assert lines.point[2] == approx([190.3, 99.6], abs=0.6)
    points = np.concatenate(ff.detect_edges(image, mask=mask))
    assert np.max(abs(points - MIDDLE) - [70, 40], axis=1) == approx(0, abs=0.7)


def test_chains_are_ordered_and_ready_to_fit(rng):
    image = exposed(disc(SHAPE, MIDDLE, 70) - disc(SHAPE, MIDDLE, 30), rng)
    outer, inner = ff.detect_edges(image)
    for chain, radius in [(outer, 70), (inner, 30)]:
        circle = ff.fit_circle(chain)
        assert [*circle.center, circle.radius] == approx([*MIDDLE, radius], abs=0.05)
        assert circle.rms < 0.08 and np.linalg.norm(np.diff(chain, axis=0), axis=1).max() < 2.3
    corners = np.concatenate(ff.detect_edges(exposed(rectangle(0.3)[0], rng)))
    assert len(ff.find_lines(corners)) == 4


def test_a_faint_rim_is_traced(rng):
    chains = ff.detect_edges(exposed(disc(SHAPE, MIDDLE, 70, 2), rng, 12, 8))
    assert len(chains[0]) > 70 and ff.fit_circle(chains[0]).radius == approx(70, abs=0.5)


@pytest.mark.parametrize("options", [{"max_gap": -1}, {"min_length": np.nan}])
def test_bad_options(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ff.detect_lines(ROWS, **options)


def test_any_small_image_is_safe(rng):
    for _ in range(200):
        shape = rng.integers(1, 70, 2)
        image = rng.random(shape // 9 + 1).repeat(9, 0).repeat(9, 1)[: shape[0], : shape[1]]
        mask = rng.random(shape) > rng.choice([0, 0.2])
        for points in (
            ff.detect_lines(image, mask=mask).endpoints,
            *ff.detect_edges(image, mask=mask),
        ):
            assert ((points > -2) & (points < shape[::-1] + 1)).all()
