"""Threads, streams, Dask and the C-level API: tables that are not ratios over peers."""

import timeit

import clouds
import dask.array as da
import numba
import numpy as np
import outside
import psutil
import pytest
from distributed import Client, LocalCluster
from memory import peak_memory
from report import duration, times

import fastfit as ff
import fastfit.dask
from fastfit import capi


def best(call, number=1, repeat=9):
    return min(timeit.repeat(call, number=number, repeat=repeat)) / number


def test_threads(record_table):
    rng = np.random.default_rng(0)
    x, y = clouds.circle_scene(rng, 4_000_000)[0].T.copy()
    short = x[:2_000_000].reshape(-1, 20), y[:2_000_000].reshape(-1, 20)
    cluttered = clouds.circle_scene(rng, 200_000, 0.3)[0].reshape(-1, 200, 2)
    jobs = {
        "fit_circles, 100,000 groups of 20": (lambda: ff.fit_circles(*short), 1),
        "fit_circles, robust, 1,000 groups of 200": (
            lambda: ff.fit_circles(cluttered, robust=True), 1,
        ),
        "fit_circle, 4,000,000 points": (lambda: ff.fit_circle(x, y), 1),
        "fit_lines, 100,000 groups of 20": (lambda: ff.fit_lines(*short), 1),
        "fit_line, 4,000,000 points (bound by memory)": (lambda: ff.fit_line(x, y), 1),
        "fit_line, 1,000 points": (lambda: ff.fit_line(x[:1000], y[:1000]), 2000),
    }  # fmt: skip
    rows = []
    for name, (call, number) in jobs.items():
        seconds = {1: np.inf, 2: np.inf}
        for workers in (1, 2) * 10:
            with ff.set_workers(workers):
                seconds[workers] = min(seconds[workers], best(call, number, 4))
        gain = seconds[1] / seconds[2]
        rows.append([name, *map(duration, seconds.values()), times(gain)])
    record_table("threads", ["job", "one thread", "two", "gain"], rows)


def test_moments(record_table, tmp_path):
    points = clouds.circle_scene(np.random.default_rng(0), 10**7)[0].astype(np.float32)
    np.save(tmp_path / "scan.npy", points)
    mapped = np.load(tmp_path / "scan.npy", mmap_mode="r")

    def streamed(size, total):
        moments = ff.Moments()
        for start in range(0, total, size):
            moments.update(mapped[start : start + size])
        return moments.circle().radius

    def with_numpy(size, total):
        sums = np.zeros((4, 4))
        for start in range(0, total, size):
            x, y = np.asarray(mapped[start : start + size]).T.astype(float, order="C")
            rows = np.array([x, y, np.ones_like(x), x * x + y * y])
            sums += rows @ rows.T
        a, b, c = np.linalg.solve(sums[:3, :3], sums[:3, 3])
        return np.sqrt(c + (a * a + b * b) / 4)

    rows = []
    for size, total in ((100, 10**5), (10**4, 10**7), (10**6, 10**7)):
        assert streamed(size, total) == pytest.approx(with_numpy(size, total), rel=1e-3)
        ours, peer = (best(lambda: f(size, total), 1, 4) for f in (streamed, with_numpy))  # noqa: B023
        per_point = [f"{1e9 * seconds / total:.2f} ns" for seconds in (ours, peer)]
        rows.append([f"{size:,}", *per_point, times(peer / ours)])
    record_table("moments", ["points in a chunk", "Moments, a point", "NumPy", "ratio"], rows)


def test_c_api(record_table, tmp_path):
    caller, fit_line = outside.build(tmp_path, optimise=True), capi.function("fit_line")
    x, y = (each.reshape(-1, 16) for each in clouds.noisy_line(np.random.default_rng(0), 16_000))

    @numba.njit
    def from_numba(x, y, method):
        fit, total = np.empty(8), 0.0
        for i in range(len(x)):
            fit_line(x[i].ctypes, y[i].ctypes, 16, 1, 0, method, fit.ctypes)
            total += fit[0]
        return total

    rows = []
    for method in ("ols", "orthogonal"):
        row = [f"fit_line, {method}, 16 points"]
        for loop in (caller.sum_of_slopes, from_numba):
            number = capi.METHODS[method]
            assert loop(x, y, number) == pytest.approx(
                ff.fit_lines(x, y, method=method).slope.sum()
            )
            row.append(best(lambda: loop(x, y, number), 10, 3000) / len(x))  # noqa: B023
        rows.append([row[0], *map(duration, row[1:])])
    record_table("c-api", ["call", "from Cython", "from Numba"], rows)


def make_ring(size, block_id):
    """Return a chunk of points near the circle (3, 4, 5), as cheaply as they can be made."""
    rng = np.random.default_rng(block_id[0])
    angle, radius = rng.random((2, size), np.float32)
    angle *= 2 * np.pi
    radius = 4.9 + 0.2 * radius
    return np.column_stack([3 + radius * np.cos(angle), 4 + radius * np.sin(angle)]).astype(float)


@pytest.mark.skipif(not psutil.LINUX, reason="reads peak memory from Linux's /proc")
@pytest.mark.parametrize("job", ["line", "circle"])
def test_dask(record_table, job):
    total, size = 10**9, 2_000_000
    chunks = (size,) * (total // size), (2,)
    points = da.map_blocks(make_ring, size, chunks=chunks, meta=np.empty((0, 2)))
    options = {
        "host": "127.0.0.1",
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit="1GB", **options) as cluster,
        Client(cluster) as client,
    ):
        rows = []
        calls = {"fit_circle": lambda: ff.dask.fit_circle(points)}
        if job == "line":
            calls = {
                "Dask's own `points.sum()`": lambda: points.sum().compute(),
                "fit_line": lambda: ff.dask.fit_line(points, method="ols"),
            }
        for name, call in calls.items():
            start = timeit.default_timer()
            result = call()
            seconds = timeit.default_timer() - start
            peak = max(client.run(peak_memory).values())
            rows.append([name, duration(seconds), f"{peak / 1e6:.0f} MB"])
    assert result.n == total
    if job == "line":
        assert (result.slope, result.intercept) == pytest.approx((0, 4), abs=1e-3)
    else:
        assert clouds.parameters(result) == pytest.approx([3, 4, 5], abs=1e-4)
    record_table(f"dask-{job}", ["job", "time", "a worker's peak memory"], rows)
