"""Huge input, a full memory, Ctrl-C and leaks."""

import gc
import signal
import subprocess
import sys
import tracemalloc
from functools import partial

import clouds
import numpy as np
import pytest
from pytest import approx

import fastfit as ff

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and timers")
ENDLESS = np.broadcast_to([1.0, 2.0], (10**13, 2))  # an hour's work


@pytest.mark.native
def test_more_points_than_an_int_can_count():
    n = 2**31 + 5
    x, y = np.zeros((2, n), np.int8)  # pages that are only read take no memory
    x[-3:], y[-3:] = [10, 20, 30], [20, 40, 60]
    line = ff.fit_line(x, y)
    assert (line.n, line.slope) == (n, approx(2))


@linux_only
@pytest.mark.parametrize(
    "call",
    [
        partial(ff.fit_line, ENDLESS),
        partial(ff.fit_line, ENDLESS, sigma_x=1, sigma_y=2),
        partial(ff.fit_circle, ENDLESS),
        partial(ff.fit_polynomial, *ENDLESS.T, 2),
        partial(ff.fit_lines, ENDLESS.reshape(10, -1, 2)),
        lambda: ff.Moments().update(ENDLESS),
        lambda: ff.fit_circle(np.random.default_rng(0).random((4_000_000, 2)), robust=True),
        lambda: ff.find_circles(np.random.default_rng(0).random((1_000_000, 2))),
        lambda: ff.vote_circle(np.random.default_rng(0).random((1000, 2)), samples=10**6),
    ],
    ids=["line", "Deming", "circle", "polynomial", "batch", "Moments", "robust", "find", "vote"],
)
def test_ctrl_c(call):
    """The handler does nothing unless fastfit lets it run three times within one call."""
    seen = []

    def interrupt(_number, frame):
        seen.append((frame.f_code, frame.f_lasti))
        if seen[-3:] == 3 * seen[-1:]:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    previous = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.002, 0.002)
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


CAPPED = """
import resource, numpy as np, fastfit as ff
points = np.random.default_rng(0).random((3_000_000, 2))
huge = np.broadcast_to(points[0], (10**10, 2))
calls = [
    lambda: ff.find_lines(points),
    lambda: ff.fit_lines(points.reshape(-1, 3, 2)),
    lambda: ff.fit_circle(huge, robust=True),
    lambda: ff.trim_line(huge),
    lambda: ff.fit_line(points[:9]).residuals(huge),
]
ff.find_lines, ff.fit_lines
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**22, -1))
for call in calls:
    try:
        call()
    except MemoryError:
        print("refused")
print(ff.fit_line(points, method="ols").n)
"""


@linux_only
@pytest.mark.native
def test_a_full_memory_is_an_error_and_plain_fits_still_run(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", CAPPED], capture_output=True, text=True, cwd=tmp_path
    )
    assert done.stdout.split() == 5 * ["refused"] + ["3000000"], done.stderr


def test_calls_leak_nothing(rng):
    points = clouds.circle_scene(rng, 60, 0.2)[0]
    rows, broken = points.tolist(), np.full((5, 2), np.nan)

    def exercise():
        for fit in (ff.fit_line, ff.fit_circle, ff.fit_lines, ff.find_circles, ff.vote_circle):
            fit(points), fit(rows)
            with pytest.raises(ValueError, match="NaN"):
                fit(broken)
        line = ff.fit_line(points, robust=True, sigma_x=1, sigma_y=points[:, 0])
        return line.predict(points), line.residuals(rows), line.covariance

    exercise()
    gc.collect()
    references = sys.getrefcount(points), sys.getrefcount(rows[0][0])
    tracemalloc.start()
    try:
        for _ in range(300):
            exercise()
        gc.collect()
        getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()  # they hold names
        kept = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert (sys.getrefcount(points), sys.getrefcount(rows[0][0])) == references
    assert kept < 300 * 50  # under one small object a round
