"""Time and memory at ten times the size."""

import time
import tracemalloc
from functools import partial

import clouds
import numpy as np

import fastfit as ff


def line(n, share=0.0):
    return clouds.line_scene(np.random.default_rng(0), n, share, steepest=45)[0]


def circle(n, share=0.0):
    return clouds.circle_scene(np.random.default_rng(0), n, share)[0]


JOBS = {
    "fit_line": (ff.fit_line, line, 10**6),
    "fit_circle": (ff.fit_circle, circle, 10**6),
    "fit_polynomial, degree 3": (lambda points: ff.fit_polynomial(*points.T, 3), line, 10**6),
    "trim_line": (ff.trim_line, line, 10**6),
    "fit_line, robust": (partial(ff.fit_line, robust=True), partial(line, share=0.4), 10**6),
    "fit_circle, robust": (partial(ff.fit_circle, robust=True), partial(circle, share=0.4), 10**6),
}


def cost(fit, points):
    """Return the nanoseconds and the bytes allocated, for each point."""
    fit(points[:100])
    tracemalloc.start()
    start = time.perf_counter()
    fit(points)
    seconds = time.perf_counter() - start
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return 1e9 * seconds / len(points), peak / len(points)


def test_growth(record_table):
    rows = []
    for name, (fit, make, n) in JOBS.items():
        (short, _), (long, memory) = (cost(fit, make(size)) for size in (n, 10 * n))
        assert memory < 150
        rows.append([name, f"{n:,}", f"{short:,.1f}", f"{long:,.1f}", f"{memory:.1f}"])
    record_table("growth", ["job", "n", "ns a point at n", "at 10 n", "bytes a point"], rows)
