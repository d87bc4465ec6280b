"""Hostile points and options at every entry point: each ends in an answer or a named error."""

import contextlib
import pickle

import clouds
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastfit as ff

EXTREMES = [0.0, -0.0, 5e-324, 1e-310, 1e-160, 1e-30, 1.0, 2.0, 1e30, 1e160, 1e308, -1e308]
BROKEN = [np.nan, np.inf, -np.inf]
DTYPES = ["f8", "f8", "f8", "f8", "f4", "f2", "g", "i8", "i4", "i1", "u8", "u2", "?"]
SIZES = st.one_of(st.integers(0, 12), st.integers(13, 80), st.sampled_from([255, 257, 1024, 1031]))
sizes = st.sampled_from(EXTREMES[2:-1])
numbers = st.sampled_from([*EXTREMES, *BROKEN, -1.0])


@st.composite
def awkward(draw, values):
    """The values in some dtype and layout, with a few replaced by extremes."""
    values = values.copy()
    for _ in range(draw(st.sampled_from([0, 0, 0, 1, 3])) if values.size else 0):
        index = draw(st.integers(0, values.size - 1))
        values.flat[index] = draw(st.sampled_from(EXTREMES * 3 + BROKEN))
    with np.errstate(all="ignore"):
        values = values.astype(draw(st.sampled_from(DTYPES)))
    forms = [values, *(form for _, form in clouds.layouts(values))]
    forms.append(np.broadcast_to(values[:1], values.shape))
    forms.append(np.ma.array(values, mask=np.arange(values.size).reshape(values.shape) % 7 == 3))
    return forms[draw(st.integers(0, len(forms) - 1))]


@st.composite
def point_sets(draw):
    """Return the points as a tuple of arguments, and their number."""
    rng, n = np.random.default_rng(draw(st.integers(0, 2**32))), draw(SIZES)
    noise, share = draw(st.sampled_from([0, 1e-13, 0.5, 30])), draw(st.sampled_from([0, 0.4]))
    points = draw(
        st.sampled_from(
            [
                clouds.line_scene(rng, n, share, noise)[0],
                clouds.circle_scene(rng, n, share, noise)[0],
                clouds.circle_scene(rng, n, share, noise, degrees=1)[0],
                rng.integers(0, 3, (n, 2)) * 1.0,
                rng.normal(size=(n, 2)) * 10 ** rng.uniform(-300, 300, (n, 1)),
            ]
        )
    )
    scale = draw(st.sampled_from([1, 1, 1, [1, 0], [1e-100, 1e100], 1e-320, 1e-160, 1e160, 1e306]))
    with np.errstate(all="ignore"):
        points = points * scale + draw(st.sampled_from([0, 0, 1e9, 1e300]))
    if draw(st.booleans()):
        return (draw(awkward(points)),), n
    return (draw(awkward(points[:, 0])), draw(awkward(points[:, 1]))), n


def columns(n):
    even = np.linspace(0.5, 2, n)
    return st.one_of(sizes, numbers, awkward(even), sizes.map(lambda size: even / 2 * size))


def some(**options):
    return st.fixed_dictionaries({}, optional=options)


POLICY = st.sampled_from([{}, {"nan_policy": "omit"}])
SEEDS = st.sampled_from([0, 2**64 + 5])
ROBUST = st.one_of(st.just({}), some(threshold=sizes, seed=SEEDS).map(lambda o: o | {"robust": 1}))
RADII = st.one_of(sizes, st.tuples(st.none() | sizes, st.none() | sizes))
CIRCLES = st.one_of(some(radius=RADII), some(method=st.sampled_from(["hyper", "pratt", "kasa"])))


def line_options(n):
    errors = some(sigma_x=columns(n), sigma_y=columns(n), correlation=st.floats(-1, 1))
    plain = some(method=st.just("ols"), weights=columns(n))
    return st.tuples(st.one_of(plain, errors), some(through=st.tuples(numbers, numbers))).map(
        lambda parts: parts[0] | parts[1]
    )


@contextlib.contextmanager
def answer_or_named_error():
    try:
        yield
    except (ValueError, ff.ConvergenceError) as error:
        assert len(str(error).split()) >= 4


def check(shape, points):
    """A shape is finite, has every field, survives pickling, and owns its inliers."""
    if isinstance(shape, ff.Line):
        assert np.isfinite([*shape.point, *shape.direction, shape.angle]).all()
        assert not np.isnan(shape.slope)
    else:
        assert np.isfinite(shape.center).all()
        assert 0 < shape.radius < np.inf
    assert shape.rms >= 0
    assert repr(pickle.loads(pickle.dumps(shape))) == repr(shape)
    with np.errstate(all="ignore"):
        shape.confidence_interval()
    residuals = shape.residuals(*points)
    if shape.significant is not None and shape.threshold < np.inf:
        slack = 0
        if isinstance(shape, ff.Circle) and any(np.asarray(p).dtype == "g" for p in points):
            # Long doubles are fitted with more digits than the centre can be returned with.
            slack = np.spacing(np.abs(shape.center)).sum()
        assert not (np.abs(residuals[shape.inliers]) - slack > shape.threshold).any()


@given(st.data(), point_sets(), POLICY, ROBUST)
def test_fit_line(data, given_points, policy, robust):
    points, n = given_points
    options = data.draw(line_options(n))
    with answer_or_named_error():
        line = ff.fit_line(*points, **policy, **robust, **options)
        if robust and {"sigma_x", "sigma_y"} & options.keys():
            assert np.isfinite(line.direction).all()  # its threshold is in sigmas
        else:
            check(line, points)


@given(st.data(), point_sets(), POLICY, ROBUST, CIRCLES)
def test_fit_circle(data, given_points, policy, robust, options):
    points, n = given_points
    weights = data.draw(some(weights=columns(n)))
    with answer_or_named_error():
        check(ff.fit_circle(*points, **policy, **robust, **options, **weights), points)


@given(point_sets(), POLICY, some(factor=sizes, rounds=st.sampled_from([None, 3, 2**62])))
def test_trim_line(given_points, policy, options):
    with answer_or_named_error():
        check(ff.trim_line(*given_points[0], **policy, **options), given_points[0])


@given(point_sets(), POLICY, some(samples=st.sampled_from([1, 7, 800]), threshold=sizes))
def test_vote_circle(given_points, policy, options):
    with answer_or_named_error():
        check(ff.vote_circle(*given_points[0], **policy, **options), given_points[0])


@given(st.lists(st.tuples(numbers, numbers), min_size=3, max_size=3))
def test_circle_through(corners):
    with answer_or_named_error():
        check(ff.circle_through(*corners), [corners])


@given(st.data(), point_sets(), POLICY, st.sampled_from([0, 1, 2, 7, 100]))
def test_fit_polynomial(data, given_points, policy, degree):
    points, n = given_points
    x, y = points if len(points) == 2 else np.ma.asanyarray(points[0]).reshape(n, 2).T
    weights = data.draw(some(weights=columns(n)))
    with answer_or_named_error():
        fit = ff.fit_polynomial(x, y, degree, **policy, **weights)
        assert fit.rms >= 0
        assert np.isfinite(fit.polynomial.coef).all()


@pytest.mark.parametrize(
    ("find", "options"),
    [
        (ff.find_lines, some(threshold=sizes, max_gap=sizes, max_lines=st.just(1))),
        (ff.find_circles, some(threshold=sizes, radius=RADII, max_circles=st.just(0))),
    ],
    ids=["lines", "circles"],
)
@given(data=st.data(), given_points=point_sets(), policy=POLICY)
def test_find(find, options, data, given_points, policy):
    with answer_or_named_error():
        found = find(*given_points[0], **policy, **data.draw(options))
        assert np.bincount(found.labels + 1, minlength=1)[1:].tolist() == found.n.tolist()
        assert np.isfinite(found.endpoints if find is ff.find_lines else found.coverage).all()
        for shape in found:
            assert shape.rms >= 0


@pytest.mark.parametrize("fit", [ff.fit_lines, ff.fit_circles])
@given(data=st.data(), given_points=point_sets(), policy=POLICY, robust=ROBUST)
def test_batches(fit, data, given_points, policy, robust):
    points, n = given_points
    cuts = st.lists(st.integers(-1, n + 1), max_size=5)
    grouping = data.draw(
        st.one_of(
            some(offsets=cuts),
            some(offsets=cuts.map(lambda inner: [0, *sorted(inner), n])),
            some(groups=awkward(np.arange(n) % 3.0)),
        )
    )
    options = data.draw(line_options(n) if fit is ff.fit_lines else CIRCLES)
    with answer_or_named_error():
        shapes = fit(*points, **policy, **robust, **grouping, **options)
        assert np.array_equal(np.isnan(shapes.rms), shapes.status != ff.Status.OK)


@given(st.lists(point_sets(), max_size=3), POLICY)
def test_moments(chunks, policy):
    moments = ff.Moments()
    for points, _ in chunks:
        with answer_or_named_error():
            moments += ff.Moments().update(*points, **policy)
    with answer_or_named_error():
        check(moments.line("orthogonal"), [[(0, 0)]])
    with answer_or_named_error():
        assert np.isfinite(clouds.parameters(moments.circle())).all()
