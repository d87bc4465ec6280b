"""Hostile images, masks, nominal shapes and options for the calipers, segments and chains."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_fuzz import answer_or_named_error, awkward, numbers, some

import fastfit as ff

SIDES = st.sampled_from([64, 64, 64, 97, 33, 9, 2, 1])


def mostly(usual, odd=numbers):
    """Hostile values are rare, or nearly every call would be refused before it reads a pixel."""
    return st.integers(0, 15).flatmap(lambda choice: odd if choice == 7 else usual)


@st.composite
def scenes(draw):
    """Return an image, and its mask as an option. Its shapes lie about (30, 30)."""
    rng, shape = np.random.default_rng(draw(st.integers(0, 2**32))), (draw(SIDES), draw(SIDES))
    y, x = np.indices(shape) - 30.3
    depths = [
        20 - np.hypot(x, y),
        20 - np.hypot(x, 1.3 * y),
        y - 0.1 * x,
        4 - abs(y),
        25 - abs(y),
        np.sin(x) * np.sin(y) * 9,
        np.cos(np.hypot(x, y)) * 9,
        0 * x,
    ]
    depth = depths[draw(st.integers(0, len(depths) - 1))]
    image = 60 + 40 * np.tanh(depth / draw(st.sampled_from([1, 1e-9, 6])))
    image += rng.normal(0, draw(st.sampled_from([0, 2, 30])), shape)
    if channels := draw(st.sampled_from([0, 0, 0, 1, 3, 4])):
        image = np.dstack([image, 120 - image, image, image][:channels])
    scale = draw(mostly(st.just(1), st.sampled_from([-1, 1e-320, 1e-160, 1e160, 1e306])))
    with np.errstate(all="ignore"):
        image = image * scale + draw(mostly(st.just(0), st.sampled_from([1e9, 1e300])))
    masks = [x > 0, rng.random(shape) > 0.02, rng.random(shape) > 0.5, x > 999, np.hypot(x, y) > 19]
    mask = st.integers(0, len(masks) - 1).map(masks.__getitem__)
    mask = mostly(mask, mask.flatmap(lambda flags: awkward(flags * 1.0)) | st.just(np.ones((3, 5))))
    return draw(awkward(image) if draw(st.booleans()) else st.just(image)), draw(some(mask=mask))


def near(value):
    anywhere = st.floats(-100, 200) | st.sampled_from([1e4, -9e6, 9e6])
    return mostly(st.floats(value - 3, value + 3), numbers | anywhere)


def point(x, y):
    return st.tuples(near(x), near(y))


LENGTHS = mostly(st.floats(0.01, 60), numbers | st.just(1000))
OPTIONS = {
    "search": LENGTHS,
    "polarity": st.sampled_from(["any", "light", "dark"]),
    "pick": st.sampled_from(["strongest", "first", "last", "nearest"]),
    "calipers": mostly(st.integers(4, 200), st.sampled_from([-1, 0, 1025, 4096, 4097, 2**70])),
    "threshold": LENGTHS,
    "min_contrast": LENGTHS,
}
ANGLES = mostly(st.floats(-3, 3))
ARCS = st.tuples(ANGLES, ANGLES)
MEASURES = {
    "circle": (st.tuples(point(30, 30), near(20)), some(**OPTIONS, arc=ARCS)),
    "ellipse": (st.tuples(point(30, 30), point(20, 17), near(0)), some(**OPTIONS, arc=ARCS)),
    "line": (st.tuples(point(5, 29), point(60, 32)), some(**OPTIONS)),
    "width": (st.tuples(point(5, 30), point(60, 30)), some(**OPTIONS, width=LENGTHS)),
}


def check_edge(shape):
    """A measured shape is finite, and its inliers are edge points that lie near it."""
    assert shape.n == shape.inliers.sum() > 0 and shape.coverage == shape.inliers.mean()
    assert shape.rms >= 0 and shape.form_error >= 0 and not np.isnan(shape.contrast)
    for name in ("center", "radius", "axes", "endpoints", "calipers"):
        value = getattr(shape, name, None)
        assert value is None or np.isfinite(value).all(), name
    residuals = shape.residuals(shape.edge_points[shape.inliers])
    assert np.ptp(residuals) == pytest.approx(shape.form_error, abs=1e-5)
    assert repr(pickle.loads(pickle.dumps(shape))) == repr(shape)


def check(result):
    for edge in getattr(result, "edges", [result]):
        check_edge(edge)
    if isinstance(result, ff.Width):
        assert 0 < result.width < np.inf and 0 < result.width_stderr < np.inf
        assert result.min_width - 1e-9 <= result.width <= result.max_width + 1e-9


@pytest.mark.parametrize("name", MEASURES)
@given(data=st.data())
def test_measure(name, data):
    (image, mask), measure = data.draw(scenes()), getattr(ff, f"measure_{name}")
    nominal, options = map(data.draw, MEASURES[name])
    single = None
    with answer_or_named_error():
        single = measure(image, *nominal, **mask, **options)
    if single is not None:
        check(single)
    with answer_or_named_error():
        batch = measure(image, *([part] * 2 for part in nominal), **mask, **options)
        assert (batch.status == ff.Status.OK).tolist() == [single is not None] * 2
        assert single is None or repr(batch[1]) == repr(single)


def is_on_image(points, image):
    """The end of a soft segment may overshoot by a pixel of the coarsest level."""
    return ((points > -5) & (points < np.add(np.shape(image)[1::-1], 4))).all()


@given(st.data(), some(min_length=LENGTHS, max_gap=LENGTHS))
def test_detect_lines(data, options):
    image, mask = data.draw(scenes())
    with answer_or_named_error():
        lines = ff.detect_lines(image, **mask, **options)
        lengths = np.linalg.norm(lines.endpoints[:, 1] - lines.endpoints[:, 0], axis=1)
        assert is_on_image(lines.endpoints, image) and (np.diff(lengths) < 1e-6).all()
        assert (lengths > options.get("min_length", 0) - 1e-6).all()
        assert (lines.score > 0).all() and not np.isnan(lines.contrast).any()
        assert ((lines.coverage > 0) & (lines.coverage <= 1)).all()
        assert len(ff.measure_line(image, lines, **mask)) == len(lines)


@given(st.data())
def test_detect_edges(data):
    image, mask = data.draw(scenes())
    with answer_or_named_error():
        chains = ff.detect_edges(image, **mask)
        assert all(is_on_image(chain, image) for chain in chains)
        assert (np.diff([len(chain) for chain in chains]) <= 0).all()


HUGE = np.broadcast_to(np.uint8(0), (10**5, 10**5))


@pytest.mark.parametrize(
    ("call", "limit"),
    [
        (lambda: ff.detect_lines(HUGE), "pixels"),
        (lambda: ff.detect_edges(HUGE), "pixels"),
        (lambda: ff.measure_circle(HUGE, (50, 50), 20, calipers=4097), "4,?096"),
        (lambda: ff.measure_circle(HUGE, (50, 50), 2e7), r"1e\+07"),
        (lambda: ff.measure_line(HUGE, (0, 0), (2e7, 0)), r"1e\+07"),
        (lambda: ff.measure_line(HUGE, (0, 0), (90, 0), search=1001), "at most 1000"),
        (lambda: ff.measure_width(HUGE, (0, 0), (90, 0), width=1001), "at most 1000"),
    ],
)
def test_input_past_a_limit_is_refused(call, limit):
    with pytest.raises(ValueError, match=limit):
        call()
