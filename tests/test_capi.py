"""The C-level API against the Python one, from Cython, Numba and ctypes."""

import subprocess
import sys

import clouds
import numpy as np
import outside
import pytest
import solids

import fastfit as ff
from fastfit import capi


@pytest.fixture(scope="module")
def caller(tmp_path_factory):
    return outside.build(tmp_path_factory.mktemp("outside"))


def fields_of(shape):
    if isinstance(shape, ff.Line):
        ends = [shape.rms, shape.slope_stderr]
        return [shape.slope, shape.intercept, *shape.point, *shape.direction, *ends]
    errors = [*shape.center_stderr, shape.radius_stderr]
    return [*shape.center, shape.radius, shape.rms, *errors, shape.n]


@pytest.mark.compiles
@pytest.mark.parametrize("n", [4, 16, 5000, 2_000_000])
def test_cython_gets_the_same_bits(caller, rng, n):
    points = clouds.circle_scene(rng, n, degrees=90)[0]
    x, y = points.T.copy()
    for method, number in capi.METHODS.items():
        if method in ("ols", "orthogonal"):
            weights = rng.random(n) if method == "ols" else None
            status, fit = caller.line(x, y, weights, number)
            expected = ff.fit_line(x, y, weights=weights, method=method)
        else:
            status, fit = caller.circle(points, number)
            expected = ff.fit_circle(points, method=method)
        assert (status, list(fit.values())) == (0, fields_of(expected))


@pytest.mark.compiles
@pytest.mark.parametrize("threshold", [None, 2])
def test_cython_robust_fits(caller, rng, threshold):
    points = clouds.circle_scene(rng, 300, 0.3, degrees=60)[0]
    inliers = np.empty((2, 300), np.uint8)
    fits = caller.robust(points, threshold or 0, inliers)
    options = {"robust": True, "threshold": threshold, "seed": 7}
    shapes = ff.fit_line(points, method="ols", **options), ff.fit_circle(points, **options)
    for fit, flags, shape in zip(fits, inliers, shapes, strict=True):
        assert list(fit.values()) == fields_of(shape)
        assert np.array_equal(flags, shape.inliers)


def test_numba_with_temporary_arrays():
    numba = pytest.importorskip("numba")
    fit_line, ols = capi.function("fit_line"), capi.METHODS["ols"]

    @numba.njit
    def slope(x):
        fit = np.empty(8)
        fit_line((x + 1).ctypes, (3 * x).ctypes, len(x), 1, 0, ols, fit.ctypes)
        return fit[0]

    assert slope(np.arange(100.0)) == pytest.approx(3)


def test_numba_in_parallel(rng):
    numba = pytest.importorskip("numba")
    fit_circle, hyper = capi.function("fit_circle"), capi.METHODS["hyper"]

    @numba.njit(parallel=True)
    def fit_rows(x, y, fits):
        for i in numba.prange(len(x)):
            n = x.shape[1]
            fit_circle(x[i].ctypes, y[i].ctypes, n, 1, 0, hyper, fits[i].ctypes)

    x, y = clouds.circle_scene(rng, 2000)[0].T.reshape(2, 100, 20).copy()
    fits = np.empty((100, 8))
    fit_rows(x, y, fits)
    assert fits.tolist() == [fields_of(each) for each in ff.fit_circles(x, y, method="hyper")]


@pytest.mark.parametrize(
    ("name", "y", "count", "method", "status"),
    [
        ("fit_line", [1, 3, 5], 1, "ols", 1),
        ("fit_line", [1, 3, 5], 0, "ols", 1),
        ("fit_circle", [1, 3, 5], 3, "hyper", 2),
        ("fit_line", [1, np.nan, 5], 3, "ols", 4),
        ("fit_circle", [1, np.inf, 5], 3, "geometric", 4),
        ("fit_line", [1, 3, 5], -1, "ols", 5),
        ("fit_line", [1, 3, 5], 3, "kasa", 5),
        ("fit_circle", [1, 3, 9], 3, "ols", 5),
        ("fit_line", None, 3, "ols", 5),
    ],
)
def test_failures_give_a_status_and_nan(name, y, count, method, status):
    x, values, flags = np.arange(3.0), np.array(y or [], float), np.ones(3, bool)
    points = x.ctypes.data, values.ctypes.data if y else 0, count, 1
    number, robust = capi.METHODS[method], name.replace("fit", "fit_robust")
    for call, options in ((name, (0, number)), (robust, (number, 0, 0, flags.ctypes.data))):
        fit = np.zeros(8)
        assert capi.function(call)(*points, *options, fit.ctypes.data) == status
        assert np.isnan(fit).all()
        assert capi.function(call)(*points, *options, 0) == 5
    with pytest.raises(ValueError, match="one of"):
        capi.function("fit")


def test_a_long_call_starts_no_threads(tmp_path):
    code = """if True:
        import threading, numpy as np, fastfit as ff
        from fastfit import capi
        ff.set_workers(2)
        x, fit = np.arange(4e6), np.empty(8)
        capi.function("fit_line")(x.ctypes.data, x.ctypes.data, len(x), 1, 0, 0, fit.ctypes.data)
        print(fit[0], threading.active_count(), ff.fit_line(x, x).slope, threading.active_count())
    """
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert done.stdout.split() == [b"1.0", b"1", b"1.0", b"2"], done.stderr


@pytest.mark.parametrize("n", [20, 5000])
def test_planes_get_the_same_bits(rng, n):
    points = solids.cluttered(rng, solids.plane(rng, n, 0.01)[0], 0.2)
    weights, inliers, out = rng.random(len(points)), np.empty(len(points), bool), np.empty((3, 8))
    cloud = [*(points.ctypes.data + 8 * axis for axis in range(3)), len(points), 3]
    assert capi.function("fit_plane")(*cloud, weights.ctypes, out[0].ctypes) == 0
    assert capi.function("fit_robust_plane")(*cloud, 0, 7, inliers.ctypes, out[1].ctypes) == 0
    planes = ff.fit_plane(points, weights=weights), ff.fit_plane(points, robust=True, seed=7)
    assert out[:2].tolist() == [[*p.point, *p.normal, p.rms, p.n] for p in planes]
    assert np.array_equal(inliers, planes[1].inliers)
    assert capi.function("fit_plane")(*cloud[:2], 0, n, 3, 0, out[2].ctypes) == 5
    assert np.isnan(out[2]).all()
