"""Hostile input for ellipses, shapes in space, form and trends."""

import pickle

import numpy as np
import pytest
import solids
from hypothesis import given
from hypothesis import strategies as st
from test_fuzz import (
    POLICY,
    RADII,
    ROBUST,
    SIZES,
    answer_or_named_error,
    awkward,
    columns,
    numbers,
    point_sets,
    sizes,
    some,
)

import fastfit as ff

IN_SPACE = ["line", "plane", "circle", "sphere", "cylinder"]


@st.composite
def clouds_in_space(draw):
    rng, n = np.random.default_rng(draw(st.integers(0, 2**32))), draw(SIZES)
    solid = getattr(solids, draw(st.sampled_from(IN_SPACE)))
    points = solid(rng, n, draw(st.sampled_from([0, 1e-13, 0.05, 3])))[0]
    points = points.round() if draw(st.booleans()) else points
    scale = draw(st.sampled_from([1, 1, 1, [1, 1, 0], [1e-100, 1, 1e100], 1e-320, 1e-160, 1e160]))
    return draw(awkward(points * scale + draw(st.sampled_from([0, 0, 1e9, 1e300])))), n


def check(shape):
    assert shape.rms >= 0
    assert repr(pickle.loads(pickle.dumps(shape))) == repr(shape)
    for name in ("center", "point", "normal", "direction", "radius", "axes"):
        assert np.isfinite(getattr(shape, name, 0)).all(), name


def check_rows(shapes):
    assert np.array_equal(np.isnan(shapes.rms), shapes.status != ff.Status.OK)


def columns_of(points, n):
    return points if len(points) == 2 else np.ma.asanyarray(points[0]).reshape(n, 2).T


@given(st.data(), point_sets(), POLICY, ROBUST, some(method=st.sampled_from(["taubin", "direct"])))
def test_ellipses(data, given_points, policy, robust, options):
    points, n = given_points
    options |= policy | robust | data.draw(some(weights=columns(n)))
    with answer_or_named_error():
        check(ff.fit_ellipse(*points, **options))
    with answer_or_named_error():
        check_rows(ff.fit_ellipses(*points, groups=np.arange(n) % 2, **options))


@given(point_sets(), POLICY, some(threshold=sizes, max_ellipses=st.just(1)))
def test_find_ellipses(given_points, policy, options):
    with answer_or_named_error():
        found = ff.find_ellipses(*given_points[0], **policy, **options)
        assert np.bincount(found.labels + 1, minlength=1)[1:].tolist() == found.n.tolist()


@pytest.mark.parametrize("name", IN_SPACE)
@given(data=st.data(), cloud=clouds_in_space(), policy=POLICY, robust=ROBUST)
def test_space(name, data, cloud, policy, robust):
    points, n = cloud
    known = {} if name in ("line", "plane") else {"radius": RADII}
    known |= {"direction": st.tuples(numbers, numbers, numbers)} if name == "cylinder" else {}
    options = policy | robust | data.draw(some(weights=columns(n), **known))
    with answer_or_named_error():
        check(getattr(ff, f"fit_{name}")(points, **options))
    with answer_or_named_error():
        groups = np.arange(n) % data.draw(st.sampled_from([1, 40]))
        check_rows(getattr(ff, f"fit_{name}s")(points, groups=groups, **options))


@pytest.mark.parametrize(
    ("fit", "method"),
    [
        (ff.fit_line, "zone"),
        *((ff.fit_circle, name) for name in ("zone", "enclosing", "inscribed")),
    ],
)
@given(given_points=point_sets(), policy=POLICY)
def test_form(fit, method, given_points, policy):
    with answer_or_named_error():
        check(fit(*given_points[0], method=method, **policy))


@given(
    point_sets(),
    POLICY,
    st.sampled_from(
        [
            {"method": "theil-sen"},
            {"errors": "hc3"},
            {"errors": "hac"},
            {"errors": "hac", "lags": 9},
        ]
    ),
)
def test_trends(given_points, policy, options):
    with answer_or_named_error():
        check(ff.fit_line(*columns_of(*given_points), **policy, **options))


@given(point_sets(), st.sampled_from([2, 5, 40, 5000]), st.booleans())
def test_rolling_lines(given_points, window, center):
    with answer_or_named_error():
        lines = ff.rolling_lines(*columns_of(*given_points), window=window, center=center)
        assert len(lines) == given_points[1]


@given(point_sets(), POLICY, ROBUST, st.sampled_from([0, 2, 7]))
def test_polynomials(given_points, policy, robust, degree):
    x, y = columns_of(*given_points)
    with answer_or_named_error():
        assert ff.fit_polynomial(x, y, degree, **policy, **robust).rms >= 0
    with answer_or_named_error():
        groups = np.arange(len(x)) % 2
        check_rows(ff.fit_polynomials(x, y, degree, groups=groups, **policy, **robust))
