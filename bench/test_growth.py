"""Time and memory at ten times the size."""

import timeit
from functools import partial

import clouds
import numpy as np
from memory import peak_memory, restart_peak

import fastfit as ff


def line(n, share=0.0):
    return clouds.line_scene(np.random.default_rng(0), n, share, steepest=45)[0]


def circle(n, share=0.0):
    return clouds.circle_scene(np.random.default_rng(0), n, share)[0]


def oval(n, share=0.0):
    return circle(n, share) * (1, 0.6)


def solid(kind, n, share=0.0):
    """Points on a plane, a sphere or a cylinder, of which this share are scattered instead."""
    rng = np.random.default_rng(0)
    points = rng.uniform(-1, 1, (n, 3))
    own = points[int(share * n) :]
    if kind == "plane":
        own[:, 2] = 0
    else:
        across = own[:, : 3 if kind == "sphere" else 2]
        across /= 2 * np.linalg.norm(across, axis=1, keepdims=True)
    return points + rng.normal(0, 0.005, (n, 3))


def discs(pixels):
    y, x = np.indices((round(pixels**0.5),) * 2) % 64
    noise = np.random.default_rng(0).normal(0, 3, x.shape)
    return (50 + 150 * (np.hypot(x - 31.3, y - 32.4) < 20) + noise).astype(np.uint8)


def bars(pixels):
    y, x = np.indices((round(pixels**0.5),) * 2) % 64
    noise = np.random.default_rng(0).normal(0, 3, x.shape)
    return (50 + 150 * ((abs(x - 32) < 24) & (abs(y - 32) < 10)) + noise).astype(np.uint8)


def robustly(fit):
    return partial(fit, robust=True)


JOBS = {
    "fit_line": (ff.fit_line, line, 10**6),
    "fit_circle": (ff.fit_circle, circle, 10**6),
    "fit_polynomial, degree 3": (lambda points: ff.fit_polynomial(*points.T, 3), line, 10**6),
    "trim_line": (ff.trim_line, line, 10**6),
    "fit_line, robust": (robustly(ff.fit_line), partial(line, share=0.4), 10**6),
    "fit_circle, robust": (robustly(ff.fit_circle), partial(circle, share=0.4), 10**6),
    "fit_ellipse": (ff.fit_ellipse, oval, 10**6),
    "fit_ellipse, robust": (robustly(ff.fit_ellipse), partial(oval, share=0.4), 10**6),
    "fit_polynomial, robust": (
        lambda points: ff.fit_polynomial(*points.T, 3, robust=True),
        partial(line, share=0.2),
        10**5,
    ),
    "fit_line, Theil-Sen": (partial(ff.fit_line, method="theil-sen"), line, 10**5),
    "fit_line, HAC errors": (lambda points: ff.fit_line(*points.T, errors="hac"), line, 10**5),
    "rolling_lines": (lambda points: ff.rolling_lines(*points.T, window=50).slope, line, 10**5),
    "fit_line, zone": (partial(ff.fit_line, method="zone"), line, 10**5),
}
for method in ("zone", "enclosing", "inscribed"):
    JOBS[f"fit_circle, {method}"] = partial(ff.fit_circle, method=method), circle, 10**5
for kind in ("plane", "sphere", "cylinder"):
    fit = getattr(ff, f"fit_{kind}")
    JOBS[f"fit_{kind}"] = fit, partial(solid, kind), 10**6
    JOBS[f"fit_{kind}, robust"] = robustly(fit), partial(solid, kind, share=0.4), 10**6
for name, make in (("circles", discs), ("ellipses", discs), ("lines", bars), ("edges", discs)):
    JOBS[f"detect_{name}"] = getattr(ff, f"detect_{name}"), make, 2 * 10**6


def cost(fit, given, count):
    """Return the nanoseconds, and the growth of resident memory, for each point or pixel."""
    seconds = min(timeit.repeat(lambda: fit(given), number=1, repeat=2))
    restart_peak()
    before = peak_memory()
    fit(given)
    return 1e9 * seconds / count, (peak_memory() - before) / count


def test_growth(record_table):
    rows = []
    for name, (fit, make, n) in JOBS.items():
        (short, _), (long, memory) = (cost(fit, make(size), size) for size in (n, 10 * n))
        assert memory < 150
        rows.append([name, f"{n:,}", f"{short:,.1f}", f"{long:,.1f}", f"{memory:.1f}"])
    record_table("growth", ["job", "n", "ns a point at n", "at 10 n", "bytes a point"], rows)
