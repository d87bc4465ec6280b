"""Chunks against the whole."""

import copy
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import clouds
import numpy as np
import pytest
import solids
import twins
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import fastfit as ff

ALGEBRAIC = ["hyper", "taubin", "pratt", "kasa"]
SEEDS = st.integers(0, 2**32)
CUTS = st.lists(st.integers(0, 3000), max_size=12).map(sorted)
OFFSETS = st.sampled_from([0, 1e3, -1e6, 1.7e9, 1e13])


def in_chunks(cuts, *columns):
    parts = [ff.Moments().update(*chunk) for chunk in zip(*(np.split(c, cuts) for c in columns))]  # noqa: B905
    return sum(parts[::2]) + sum(parts[1::2], ff.Moments())


def assert_same_line(line, whole):
    assert (line.n, line.method) == (whole.n, whole.method)
    for name in ("slope", "point", "rms", "slope_stderr", "intercept_stderr"):
        assert getattr(line, name) == approx(getattr(whole, name), rel=1e-12, abs=0), name
    assert line.r_squared == approx(whole.r_squared, rel=1e-12, abs=1e-16)  # it may be near zero


@given(SEEDS, CUTS, OFFSETS, st.booleans(), st.sampled_from(["ols", "orthogonal"]))
def test_lines_equal_the_one_shot_fit(seed, cuts, offset, weighted, method):
    rng = np.random.default_rng(seed)
    x, y = np.add(clouds.noisy_line(rng, 3000), offset)
    weights = rng.uniform(0, 5, 3000) if weighted else None
    moments = in_chunks(cuts, x, y, *([weights] if weighted else []))
    for through in (None, (offset + 1, offset + 2)):
        whole = ff.fit_line(x, y, method=method, weights=weights, through=through)
        assert_same_line(moments.line(method, through=through), whole)


@given(SEEDS, CUTS, OFFSETS, st.sampled_from(ALGEBRAIC), st.sampled_from([30, 360]))
def test_circles_equal_the_one_shot_fit(seed, cuts, offset, method, degrees):
    rng = np.random.default_rng(seed)
    points = clouds.circle_scene(rng, 3000, noise=0.05, degrees=degrees)[0] + offset
    points = points[np.argsort(points[:, 0])]  # so that no chunk resembles the whole
    circle = in_chunks(cuts, points).circle(method)
    whole = ff.fit_circle(points, method=method)
    assert clouds.parameters(circle) == approx(clouds.parameters(whole), rel=1e-12)
    assert np.isnan([circle.rms, circle.radius_stderr]).all()


@pytest.mark.parametrize("method", ALGEBRAIC)
def test_point_by_point_against_numpy(rng, method):
    x, y = clouds.circle_scene(rng, 200, degrees=120)[0].T
    weights = rng.uniform(0.1, 9, 200)
    moments = in_chunks(range(200), x, y, weights)
    expected = twins.algebraic_circle(x, y, method, weights)
    assert clouds.parameters(moments.circle(method)) == approx(expected, rel=1e-9)
    assert moments.line("orthogonal").slope == approx(
        twins.line(x, y, weights=weights)[0], rel=1e-12
    )


@given(SEEDS, st.integers(-280, 280), st.integers(-280, 280), st.integers(-280, 280))
def test_extreme_magnitudes(seed, across, up, heavy):
    rng = np.random.default_rng(seed)
    points = clouds.circle_scene(rng, 60, degrees=90)[0]
    points[0] = 0  # a chunk that tells nothing of the scale
    x, y = points.T * 10.0**across
    weights = rng.uniform(1, 2, 60) * 10.0**heavy
    cuts = [1, 2, 10, 11, 40]
    moments = in_chunks(cuts, x, y, weights)
    assert_same_line(
        moments.line("orthogonal"), ff.fit_line(x, y, weights=weights, method="orthogonal")
    )
    whole = ff.fit_circle(x, y, weights=weights, method="hyper")
    flatness = max(1, whole.radius / np.ptp(x))  # a nearly straight arc fixes its radius loosely
    assert moments.circle().radius == approx(whole.radius, rel=1e-12 * flatness, abs=0)
    y = points[:, 1] * 10.0 ** np.clip(up, across - 280, across + 280)
    whole = ff.fit_line(x, y, weights=weights, method="ols")
    assert_same_line(in_chunks(cuts, x, y, weights).line("ols"), whole)


def test_chunks_of_very_different_size_or_weight(rng):
    x, y = clouds.noisy_line(rng, 20)
    scales = np.repeat([1e-200, 1e200], 10)
    whole = ff.fit_line(x * scales, y * scales, method="orthogonal")
    assert_same_line(in_chunks([10], x * scales, y * scales).line("orthogonal"), whole)
    line = in_chunks([10], x, y, scales).line("orthogonal")
    assert (line.slope, line.n) == (
        approx(ff.fit_line(x[10:], y[10:], method="orthogonal").slope),
        20,
    )


def test_memory_mapped_file_in_constant_memory(rng, tmp_path):
    points = clouds.circle_scene(rng, 400_000)[0].astype(np.float32)
    np.save(tmp_path / "scan.npy", points)
    mapped, moments = np.load(tmp_path / "scan.npy", mmap_mode="r"), ff.Moments()
    tracemalloc.start()
    for start in range(0, len(mapped), 150_000):
        moments.update(mapped[start : start + 150_000])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50_000
    assert moments.circle().radius == approx(ff.fit_circle(points, method="hyper").radius, 1e-12)


def test_copies_and_sums_leave_their_terms_alone(rng):
    moments = ff.Moments().update(*clouds.noisy_line(rng, 30))
    before = moments.line("orthogonal")
    twins_ = [pickle.loads(pickle.dumps(moments)), copy.copy(moments), copy.deepcopy(moments)]
    for twin in [*twins_, moments + ff.Moments(), sum([moments])]:
        assert twin.line("orthogonal") == before
        twin += twin
        assert (twin.n, twin.line("orthogonal").slope) == (60, approx(before.slope))
    moments.line("ols", through=(5, 5))
    assert moments.line("orthogonal") == before
    with pytest.raises(TypeError):
        moments + 1
    with pytest.raises(TypeError):
        1 + moments


def test_threads_can_share_one(rng):
    x, y = clouds.noisy_line(rng, 30_000)
    moments = ff.Moments()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: moments.update(x, y), range(100)))
    assert (moments.n, moments.line("orthogonal").slope) == (
        3_000_000,
        approx(ff.fit_line(x, y, method="orthogonal").slope),
    )


def test_a_bad_chunk_adds_nothing():
    moments = ff.Moments().update([0, 1], [0, 2])
    with pytest.raises(ValueError, match="y holds NaN at index 1"):
        moments.update([2, 3], [4, np.nan])
    with pytest.raises(ValueError, match="weights must not be negative"):
        moments.update([2, 3], [4, 6], [1, -1])
    assert moments.update([], []).n == 2
    moments.update([2, 3], [4, np.nan], nan_policy="omit")
    moments.update(np.ma.masked_equal([9, 3], 9), [0, 6])
    assert (moments.n, moments.line("orthogonal").slope) == (4, 2)


def test_points_that_fix_no_shape():
    with pytest.raises(ff.DegenerateError, match="empty"):
        ff.Moments().line("orthogonal")
    with pytest.raises(ff.DegenerateError, match="identical"):
        in_chunks([1, 2], np.full((5, 2), 0.1)).line("orthogonal")
    with pytest.raises(ff.DegenerateError, match="x is constant"):
        in_chunks([1, 2], np.zeros(5), np.arange(5)).line("ols")
    x = np.linspace(0, 1, 50, dtype=np.float32)
    with pytest.raises(ff.DegenerateError, match="collinear"):
        in_chunks([9], x, 0.3 * x + 7).circle()
    with pytest.raises(ValueError, match="needs the points"):
        ff.Moments().circle("geometric")


@pytest.mark.parametrize(("noise", "scale"), [(0.1, 1), (1e-9, 1), (0.1, 1e-140), (0.1, 1e140)])
@pytest.mark.parametrize("seed", range(5))
def test_chunks_in_space(seed, noise, scale):
    rng = np.random.default_rng(seed)
    points, weights = scale * solids.plane(rng, 3000, noise)[0], rng.uniform(0, 2, 3000)
    cuts = [0, 1, 3, 3, 40, 2000]
    chunks = zip(np.split(points, cuts), np.split(weights, cuts), strict=True)
    moments = pickle.loads(pickle.dumps(sum(ff.Moments().update(p, weights=w) for p, w in chunks)))
    plane, line = ff.fit_plane(points, weights=weights), ff.fit_line(points, weights=weights)
    assert moments.plane().to_dict() == approx(plane.to_dict(), rel=1e-15 / noise + 1e-11, abs=0)
    assert moments.line("orthogonal").to_dict() == approx(line.to_dict(), rel=1e-11, abs=0)


def test_dimensions_do_not_mix():
    flat, solid = ff.Moments().update([0, 1], [2, 3]), ff.Moments().update(np.eye(3))
    for call in (flat.plane, solid.circle, lambda: flat + solid, lambda: solid.update([1], [2])):
        with pytest.raises(ValueError, match="hold points of"):
            call()
    assert (flat.n, solid.n, (solid + ff.Moments()).update([]).n) == (2, 3, 3)
