"""Pickles that earlier releases wrote still open. The files in stored/ are never written again.

A file's name ends in its format version.
"""

import pickle
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import fastfit as ff


def stored(name):
    return pickle.loads((Path(__file__).parent / "stored" / f"{name}.pickle").read_bytes())


def test_line():
    line = stored("line-1")
    assert (line.slope, line.intercept, line.n) == approx((2, 1, 11))
    assert (line.method, line.significant) == ("orthogonal", True)
    assert np.flatnonzero(~line.inliers).tolist() == [3]


def test_circle():
    circle = stored("circle-1")
    assert (*circle.center, circle.radius, circle.dof) == approx((3, 4, 5, 8))
    assert (circle.method, circle.inliers[3]) == ("geometric", False)


def test_lines():
    lines = stored("lines-1")
    assert lines.keys.tolist() == ["a", "b"]
    assert lines.status.tolist() == [ff.Status.TOO_FEW_POINTS, ff.Status.OK]
    assert (lines[1].slope, lines[1].method, lines[1].inliers.sum()) == (approx(2), "ols", 11)
    found = stored("found_lines-1")
    assert found.labels.tolist() == [0] * 40
    assert found[0].endpoints == approx(np.array([[0, 1], [39, 79]]), abs=1e-9)


def test_circles():
    circles = stored("circles-1")
    assert np.asarray(circles) == approx(np.array([[3, 4, 5], [6, 8, 10]]))
    assert circles.method == circles[0].method == "hyper"


def test_polynomial():
    fit = stored("polynomial-1")
    assert (*fit.coefficients, fit.n, fit.predict(10)) == approx((1, 2, 3, 12, 321))


def test_moments_go_on_accumulating():
    circle = stored("moments-1").update([(8, 4)]).circle()
    assert (*circle.center, circle.radius, circle.n) == approx((3, 4, 5, 13))


@pytest.mark.parametrize("name", ["lines-1", "polynomial-1", "moments-1"])
def test_a_later_format_is_refused(name):
    value = stored(name)
    restore, (version, *state) = (value._sums if name == "moments-1" else value).__reduce__()
    with pytest.raises(ValueError, match="upgrade"):
        restore(version + 1, *state)
