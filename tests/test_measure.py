"""Calipers on rendered parts, whose edges are known exactly."""

import io
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import parts
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from parts import bar, disc, exposed, right_of
from pytest import approx

import fastfit as ff

SHAPE, CENTER, RADIUS = (130, 140), np.array([70.3, 64.6]), 40.2
TRUTH = [*CENTER, RADIUS]
DISC = disc(SHAPE, CENTER, RADIUS)
IMAGE = exposed(DISC, np.random.default_rng(0))
ROWS, COLUMNS = np.indices(SHAPE)


def numbers(circle):
    return [*circle.center, circle.radius]


def on_rim(angle, radius=RADIUS):
    return CENTER + radius * np.array([np.cos(angle), np.sin(angle)])


def bearings(points):
    return np.arctan2(*(points - CENTER).T[::-1])


@pytest.mark.parametrize(
    ("trial", "size", "exposure", "limit"),
    [
        (parts.circle_trial, 12, {}, 0.01),
        (parts.circle_trial, 45, {}, 0.006),
        (parts.circle_trial, 30, {"blur": 3}, 0.03),
        (parts.circle_trial, 40, {"contrast": 6, "noise": 5}, 0.3),
        (parts.ellipse_trial, (20, 12), {}, 0.015),
        (parts.line_trial, 80, {}, 0.02),
        (parts.width_trial, 4, {}, 0.02),
        (parts.width_trial, 17.3, {}, 0.02),
        (parts.width_trial, 5, {"contrast": 20, "noise": 5}, 0.2),
    ],
)
def test_errors_are_small_and_as_claimed(rng, trial, size, exposure, limit):
    errors, claimed = np.swapaxes([trial(ff, rng, size, **exposure) for _ in range(40)], 0, 1)
    assert np.sqrt(np.mean(errors**2)) < limit
    assert 0.65 < np.sqrt(np.mean((errors / claimed) ** 2)) < 1.4


@pytest.mark.parametrize("angle", [0, 0.25, np.pi / 4, np.pi / 2])
@pytest.mark.parametrize("length", [60, 220])
def test_a_line_does_not_lock_to_the_pixels(angle, length):
    along = np.array([np.cos(angle), np.sin(angle)]) * length / 2
    for shift in (0, 0.2, 0.45, 0.7):
        image = right_of((240, 240), (120, 120), angle, shift)
        line = ff.measure_line(image, 120.2 - along, 120.2 + along)
        assert (line.endpoints - 120) @ [-np.sin(angle), np.cos(angle)] == approx(shift, abs=0.008)


def test_a_chip_a_burr_and_a_gap_are_located(rng):
    cover = np.maximum(DISC - disc(SHAPE, on_rim(1, RADIUS + 3), 6), disc(SHAPE, on_rim(-2, 38), 5))
    hidden = np.hypot(COLUMNS - on_rim(3)[0], ROWS - on_rim(3)[1]) < 8
    circle = ff.measure_circle(exposed(cover, rng), (71, 64), 41, mask=~hidden)
    assert numbers(circle) == approx(TRUTH, abs=0.03)
    depths, angles = circle.residuals(circle.edge_points), bearings(circle.calipers.mean(axis=1))
    assert angles[[np.nanargmin(depths), np.nanargmax(depths)]] == approx([1, -2], abs=0.1)
    assert [np.nanmin(depths), np.nanmax(depths)] == approx([-3, 2.8], abs=0.5)
    from_flaws = abs(np.angle(np.exp(1j * (angles[:, None] - [1, -2, 3]))))
    assert circle.inliers[from_flaws.min(axis=1) > 0.3].all()
    assert not circle.inliers[from_flaws.min(axis=1) < 0.08].any()
    assert np.isnan(circle.edge_contrasts[from_flaws[:, 2] < 0.1]).all()
    assert (circle.n, circle.coverage) == (circle.inliers.sum(), circle.inliers.mean())
    assert circle.form_error == approx(np.ptp(depths[circle.inliers]))


def test_a_lobed_bore_shows_in_its_form_error(rng):
    def depth(x, y):
        place = x - CENTER[0] + 1j * (y - CENTER[1])
        return RADIUS + 0.6 * np.cos(3 * np.angle(place)) - abs(place)

    circle = ff.measure_circle(exposed(1 - parts.region(SHAPE, depth), rng), CENTER, 40)
    assert circle.inliers.all()
    assert circle.form_error == approx(1.2, abs=0.1)
    assert circle.contrast == approx(-100, rel=0.03)
    tight = ff.measure_circle(parts.region(SHAPE, depth), CENTER, 40, threshold=0.4)
    assert tight.threshold == 0.4 and 0.3 < tight.coverage < 0.8


@pytest.mark.parametrize(
    ("options", "radius"),
    [
        ({}, 38),
        ({"pick": "first"}, 30),
        ({"pick": "last"}, 54),
        ({"pick": "nearest"}, 46),
        ({"polarity": "dark"}, 46),
        ({"polarity": "light", "pick": "nearest"}, 38),
        ({"polarity": "dark", "pick": "first"}, 30),
        ({"pick": "first", "min_contrast": 60}, 38),
        ({"search": 4}, 46),
    ],
)
def test_choice_of_edge(rng, options, radius):
    steps = {30: -0.4, 38: 1, 46: -0.7, 54: 0.5}
    cover = sum(step * disc(SHAPE, CENTER, r) for r, step in steps.items())
    circle = ff.measure_circle(exposed(cover, rng), CENTER, 44, **{"search": 17, **options})
    assert [circle.radius, circle.contrast / 100] == approx([radius, steps[radius]], abs=0.05)


def test_a_clear_edge_far_out_of_round_is_measured(rng):
    circle = ff.measure_circle(exposed(parts.oval(SHAPE, CENTER, (43, 37), 1), rng), CENTER, 40)
    assert [circle.radius, circle.form_error] == approx([40, 6], abs=0.3)


def test_lids_and_lashes_do_not_pass_for_an_iris(rng):
    errors = []
    for _ in range(40):
        image, center = parts.eye(rng)
        circles = ff.measure_circle(image, [center + rng.uniform(-3, 3, 2)], rng.uniform(97, 103))
        errors.append(abs(np.asarray(circles) - [*center, 100]).max())
    assert np.mean(np.less(errors, 1.5)) >= 0.55


def test_one_side_of_a_flattened_drop_does_not_take_the_fit_away(rng):
    y, x = np.indices((260, 360))
    middles = []
    for shift in rng.uniform(10, 14, 10):  # each side is a true arc, about a centre of its own
        depth = 150 + shift - np.hypot(abs(x - 180) + shift, y - 170)
        image = exposed(np.tanh(depth) / 2, rng)
        circle = ff.measure_circle(image, (180, 170), 152, mask=abs(x - 180) > 60)
        middles.append(circle.center[0])
    assert middles == approx([180] * 10, abs=1)


def test_the_two_sides_of_a_ring_do_not_mix(rng):
    circle = ff.measure_circle(exposed(DISC - disc(SHAPE, CENTER, 36.2), rng), CENTER, 38.2)
    assert abs(circle.radius - 38.2) == approx(2, abs=0.03) and circle.inliers.all()


@pytest.mark.parametrize("arc", [(2, 4), (2, 4 - 2 * np.pi), None])
def test_a_thin_crescent(rng, arc):
    image = exposed(np.clip(DISC - disc(SHAPE, CENTER + np.array([6, 0]), RADIUS), 0, 1), rng)
    circle = ff.measure_circle(image, (70, 65), 41, arc=arc, polarity="light", search=3)
    assert numbers(circle) == approx(TRUTH, abs=0.3 if arc else 0.6)
    if arc:
        assert bearings(circle.calipers[[0, -1], 1]) % (2 * np.pi) == approx([2, 4], abs=0.08)


def test_an_arc_of_an_ellipse_is_seen_from_its_centre():
    image = parts.oval(SHAPE, CENTER, (50, 20), 0.5)
    ellipse = ff.measure_ellipse(
        image, CENTER, (20, 50), 0.5 + np.pi / 2, arc=(-1, 2.8), calipers=300
    )
    assert bearings(ellipse.edge_points[[0, -1]]) == approx([-1, 2.8], abs=0.02)
    assert [*ellipse.axes, ellipse.angle] == approx([50, 20, 0.5], abs=0.03)


def test_many_calipers_claim_no_more_precision():
    few, usual, dense = (ff.measure_circle(IMAGE, CENTER, 40, calipers=n) for n in (16, 64, 900))
    assert (len(few.inliers), len(dense.inliers)) == (16, 900)
    assert 0.7 < dense.radius_stderr / usual.radius_stderr < 1.5


def test_nothing_is_measured_in_noise_or_texture(rng):
    from scipy.ndimage import gaussian_filter

    for blur in (0, 1, 2):
        image = gaussian_filter(rng.normal(size=(400, 400)), blur)
        places = rng.uniform(60, 340, (100, 2))
        assert np.mean(ff.measure_circle(image, places, 30).status == 0) <= 0.02
        assert np.mean(ff.measure_line(image, places - 40, places + 40).status == 0) <= 0.02
        assert np.mean(ff.measure_width(image, places - 40, places + 40).status == 0) <= 0.02


def test_the_blocks_of_a_jpeg_are_no_bars(rng):
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(rng.normal(100, 4, (600, 600)).astype(np.uint8)).save(file, "jpeg", quality=50)
    places = rng.uniform(60, 540, (500, 2))
    widths = ff.measure_width(Image.open(file), places, places + np.array([0, 40]))
    assert np.mean(widths.status == 0) <= 0.02


@pytest.mark.parametrize(
    "arguments",
    [
        {"image": np.zeros(SHAPE)},
        {"center": (900, -900)},
        {"radius": 20},
        {"polarity": "dark"},
        {"mask": np.zeros(SHAPE, bool)},
        {"min_contrast": 150},
    ],
    ids=lambda arguments: next(iter(arguments)),
)
def test_too_few_edges_raise(arguments):
    with pytest.raises(ff.DegenerateError, match="too few"):
        ff.measure_circle(**{"image": IMAGE, "center": CENTER, "radius": 40, **arguments})


def test_a_batch_is_its_single_calls():
    circles = ff.measure_circle(IMAGE, [(70, 65), (20, 20), (71, 63)], [40, 8, 42])
    assert circles.status.tolist() == [0, 1, 0] and np.isnan(circles.radius[1])
    single = ff.measure_circle(IMAGE, (71, 63), 42)
    for copy in (circles, pickle.loads(pickle.dumps(circles))):
        assert copy[2] == single == copy[1:][1] and copy.contrast[2] == single.contrast
        assert np.array_equal(copy.edge_points[2], single.edge_points)
    assert {len(column) for column in circles.to_dict().values()} == {3}
    assert single.to_dict()["form_error"] == single.form_error
    assert ff.measure_circle(IMAGE, circles).status.tolist() == [0, 1, 0]
    assert len(ff.measure_circle(IMAGE, np.empty((0, 2)), 5)) == 0
    assert not single.edge_points.flags.writeable


def test_a_detectors_result_is_a_nominal_shape():
    found = ff.detect_circles(IMAGE)
    assert np.asarray(ff.measure_circle(IMAGE, found)) == approx(np.array([TRUTH]), abs=0.02)
    assert ff.measure_ellipse(IMAGE, found[0]).axes == approx(RADIUS, abs=0.03)
    assert ff.measure_ellipse(IMAGE, ff.detect_ellipses(IMAGE)).axes == approx(RADIUS, abs=0.03)
    image = bar(SHAPE, CENTER, 0.3, 9)
    sides = ff.detect_lines(image)
    assert ff.measure_line(image, sides, polarity="light").angle == approx([0.3, 0.3], abs=1e-3)
    assert ff.measure_width(image, sides).width == approx([9, 9], abs=0.02)


def test_a_line_has_its_inside_on_the_right():
    image = (ROWS >= 60) * 100
    assert ff.measure_line(image, (10, 60), (100, 60)).contrast == approx(100, rel=0.03)
    back = ff.measure_line(image, (100, 61), (10, 58), polarity="dark")
    assert back.endpoints == approx(np.array([[100, 59.5], [10, 59.5]]), abs=0.02)


def test_widths_in_a_comb(rng):
    teeth = [(40, 5), (52, 7), (66, 9)]
    image = exposed(sum(bar(SHAPE, (0, y), 0, width) for y, width in teeth), rng)

    def width(y, **options):
        return ff.measure_width(image, (10, y), (120, y), **options).width

    assert [width(52), width(58), width(57, polarity="light")] == approx([7, 6, 7], abs=0.03)
    assert width(52, pick="first", polarity="light") == approx(9, abs=0.03)
    assert width(54, width=32, search=3) == approx(33, abs=0.03)
    many = ff.measure_width(
        image, [(10, 40), (10, 110), (10, 66)], [(120, 40), (120, 110), (120, 66)]
    )
    assert np.asarray(many) == approx([5, np.nan, 9], abs=0.03, nan_ok=True)
    assert many.to_dict()["status"].tolist() == [0, 1, 0] and len(many[1:]) == 2
    assert pickle.loads(pickle.dumps(many))[2].width == width(66)
    assert many[0].contrast == approx(100, rel=0.05)


@pytest.mark.parametrize("width", [45, 108, 290])
def test_a_wide_bar_needs_no_nominal_width(rng, width):
    image = exposed(1 - bar((400, 240), (120, 200), 0.05, width), rng)
    assert ff.measure_width(image, (20, 199), (220, 203)).width == approx(width, abs=0.03)
    with pytest.raises(ff.DegenerateError):  # a search that is given is kept to
        ff.measure_width(image, (20, 199), (220, 203), search=15)
    with pytest.raises(ff.DegenerateError):  # and a far bar is not the one that was meant
        ff.measure_width(image, (20, 10), (220, 20))


def test_a_nick_shows_in_the_least_width(rng):
    cover = np.clip(bar(SHAPE, (0, 60), 0, 12) - disc(SHAPE, (80, 70), 7), 0, 1)
    result = ff.measure_width(exposed(cover, rng), (10, 60), (130, 60))
    assert [result.width, result.min_width] == approx([12, 9.2], rel=0.03)
    assert result.edges[0].edge_points[~result.inliers, 0] == approx(80, abs=9)
    assert result.edges[1].inliers.all()


def test_a_bar_that_blur_hides_is_refused(rng):
    with pytest.raises(ff.DegenerateError, match="too narrow"):
        ff.measure_width(exposed(bar(SHAPE, CENTER, 0, 2), rng), (10, 64), (120, 64))


def test_results_scale_to_millimetres():
    circles = ff.measure_circle(IMAGE, [CENTER], 40)
    assert circles.scaled(0.5).edge_points[0] == approx(circles.edge_points[0] / 2)
    assert circles[0].scaled(0.5).form_error == approx(circles.form_error[0] / 2)
    slot = ff.measure_width(bar(SHAPE, CENTER, 0, 8), (10, 64), (120, 64)).scaled(0.5)
    assert [slot.width, slot.edges[0].point[1]] == approx([4, 34.3], abs=0.01)


@pytest.mark.parametrize(
    "convert",
    [
        lambda image: image.astype(">i4") - 1000,
        lambda image: image * 1e-200,
        lambda image: image + 1e12,
        lambda image: np.asfortranarray(image.astype(np.float32)),
        lambda image: np.dstack([image] * 3),
        lambda image: np.dstack([image, np.full(SHAPE, 9, np.uint8), 255 - image]),
        lambda image: image.tolist(),
    ],
)
def test_any_type_of_image(convert):
    expected = numbers(ff.measure_circle(IMAGE, CENTER, 40))
    assert numbers(ff.measure_circle(convert(IMAGE), CENTER, 40)) == approx(expected, abs=1e-3)


def test_only_nearby_pixels_are_read():
    huge = np.broadcast_to(np.clip(np.arange(40_000) - 30_000.25, -0.5, 0.5), (40_000, 40_000))
    assert ff.measure_line(huge, (30_001, 50), (30_001, 300)).point[0] == approx(
        30_000.25, abs=0.05
    )


def test_the_border_and_hidden_pixels_are_no_edges():
    assert numbers(ff.measure_circle(IMAGE[50:, :90], (70, 15), 40)) == approx(
        [CENTER[0], CENTER[1] - 50, RADIUS], abs=0.04
    )
    holed = np.where(COLUMNS > 104, np.nan, IMAGE)
    circle = ff.measure_circle(np.ma.masked_invalid(holed), CENTER, 40)
    assert numbers(circle) == approx(TRUTH, abs=0.02)
    with pytest.raises(ValueError, match=r"NaN or infinite at row \d+, column 105"):
        ff.measure_circle(holed, CENTER, 40)


def test_threads_agree():
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: ff.measure_circle(IMAGE, CENTER, 41), range(40)))) == 1


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"image": "part.png"}, TypeError, "not a file's path"),
        ({"image": Path("part.png")}, TypeError, "not a file's path"),
        ({"image": np.zeros(9)}, ValueError, "image must have shape"),
        ({"image": np.zeros((90, 90, 2))}, ValueError, "image must have shape"),
        ({"mask": np.ones((3, 3))}, ValueError, "mask must have"),
        ({"center": (1, 2, 3)}, ValueError, "center must have shape"),
        ({"center": (np.inf, 2)}, ValueError, "must be finite"),
        ({"center": np.ones((3, 2)), "radius": [4, 5]}, ValueError, "different numbers"),
        ({"center": ff.circle_through((0, 0), (1, 1), (2, 0))}, TypeError, "no other part"),
        ({"center": ff.fit_line([0, 1], [0, 1]), "radius": None}, TypeError, "has no center"),
        ({"radius": None}, TypeError, "radius is needed"),
        ({"radius": -3}, ValueError, "radius"),
        ({"search": 1e9}, ValueError, "at most"),
        ({"calipers": 2}, ValueError, "at least"),
        ({"arc": (0, 180)}, ValueError, "radians"),
        ({"arc": (0, 1e-30)}, ValueError, "a pixel long"),
        ({"pick": "best"}, ValueError, "pick must be"),
        ({"polarity": 1}, ValueError, "polarity must be"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        ff.measure_circle(**{"image": IMAGE, "center": CENTER, "radius": 40, **arguments})


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(st.floats(-60, 200), min_size=4, max_size=4),
    st.none() | st.floats(0.01, 150),
    st.none() | st.integers(7, 300),
    st.sampled_from(["strongest", "first", "last", "nearest"]),
)
def test_edge_points_lie_on_their_calipers(values, search, calipers, pick):
    x, y, a, b = values
    options = {"search": search, "calipers": calipers, "pick": pick}
    for shapes in (
        ff.measure_circle(IMAGE, [(x, y)], abs(a) + 1, **options),
        ff.measure_ellipse(IMAGE, [(x, y)], (abs(a) + 1, abs(b) + 1), a, **options),
        ff.measure_line(IMAGE, [(x, y)], (x + abs(a) + 2, b), **options),
        ff.measure_width(IMAGE, [(x, y)], (x + abs(a) + 2, b), **options).edges[1],
    ):
        (shape,) = shapes
        assert shape.n == shape.inliers.sum() and (shape.n == 0) == (shapes.status[0] != 0)
        inner, outer = np.moveaxis(shape.calipers[shape.inliers] @ [1, 1j], 1, 0)
        points = shape.edge_points[shape.inliers] @ [1, 1j]
        assert (abs(points - inner) + abs(outer - points) < abs(outer - inner) + 8).all()
