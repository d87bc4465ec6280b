"""Pickles that earlier releases wrote still open. The files in stored/ are never written again.

A file's name ends in its format version.
"""

import pickle
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import fastfit as ff
from fastfit._core.results import restore

FOLDER = Path(__file__).parent / "stored"


def stored(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


def arguments_in(name):
    """Return what a single result's pickle hands to `restore`."""

    class Reader(pickle.Unpickler):
        def find_class(self, module, name):
            return (lambda *state: state) if name == "restore" else super().find_class(module, name)

    with (FOLDER / f"{name}.pickle").open("rb") as file:
        return Reader(file).load()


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


EVERY_KIND = [
    pytest.param(*pair, id=f"{name}-{version}")
    for version in (1, 2)
    for name, pair in stored(f"every_kind-{version}").items()
]


@pytest.mark.parametrize(("result", "fields"), EVERY_KIND)
def test_every_field_reads_as_it_did(result, fields):
    """Each result was stored beside the values that its release read from it."""
    for twin in (result, pickle.loads(pickle.dumps(result))):
        for name, value in fields.items():
            if np.asarray(value).dtype.kind == "f":
                rtol = 1e-12 if name == "covariance" else 1e-14  # whose entries can cancel
                np.testing.assert_allclose(getattr(twin, name), value, rtol=rtol, err_msg=name)
            else:
                np.testing.assert_array_equal(getattr(twin, name), value, name, strict=True)
        assert repr(twin) == repr(result)


def test_records_are_read_by_name():
    _, record, *rest = arguments_in("line-1")
    names = sorted(record.dtype.names)
    shuffled = np.zeros((), [(name, record.dtype[name]) for name in names])
    for name in names:
        shuffled[name] = record[name]
    assert restore(1, shuffled, *rest) == stored("line-1")


def test_intervals_and_detectors():
    line = stored("every_kind-1")["ols"][0]
    assert stored("intervals-1").slope == approx(line.confidence_interval().slope, rel=1e-12)
    assert stored("svr_detector-1").C == 2


@pytest.mark.parametrize("name", ["lines-1", "polynomial-1", "moments-1"])
def test_a_later_format_is_refused(name):
    value = stored(name)
    read, (version, *state) = (value._sums if name == "moments-1" else value).__reduce__()
    with pytest.raises(ValueError, match="upgrade"):
        read(version + 1, *state)
