"""Lines, trimming and three-point voting."""

from functools import partial

import clouds
import cv2
import numpy as np
import twins
from races import Entry, sized
from scipy.stats import linregress

import fastfit as ff


def slope(line):
    return line.slope


def first(values):
    return values[0]


def against_numpy(method, rng, n):
    x, y = clouds.noisy_line(rng, n)
    return {
        "fastfit": Entry(lambda: ff.fit_line(x, y, method=method), slope),
        "NumPy": Entry(lambda: twins.raw_line(x, y, method), first),
        "np.polyfit": Entry(lambda: np.polyfit(x, y, 1), first),
        "linregress": Entry(lambda: linregress(x, y), slope),
        "bare read": Entry(lambda: x @ y),
    }


def against_opencv(method, rng, n):
    points = np.column_stack(clouds.noisy_line(rng, n, noise=0.1)).astype(np.float32)
    return {
        "fastfit": Entry(lambda: ff.fit_line(points, method=method), slope),
        "cv2.fitLine": Entry(
            lambda: cv2.fitLine(points, cv2.DIST_L2, 0, 0.01, 0.01), lambda v: v[1, 0] / v[0, 0]
        ),
    }


def trimming(rng, n):
    x, y = clouds.noisy_line(rng, n)
    return {
        "fastfit": Entry(lambda: ff.trim_line(x, y), slope),
        "NumPy": Entry(lambda: twins.trim_line(x, y), first),
    }


def voting(rng, n):
    x, y = clouds.circle_scene(rng, n, 0.4)[0].T.copy()
    return {
        "fastfit": Entry(lambda: ff.vote_circle(x, y), clouds.parameters),
        "NumPy": Entry(lambda: twins.vote_circle(x, y), first),
    }


RACES = []
for method in ("orthogonal", "ols"):
    others = {"np.polyfit": None, "linregress": None} if method == "ols" else {}
    over_numpy = {
        10: {"NumPy": 12},
        50: {"NumPy": 12},
        1000: {"NumPy": 8, **others},
        10**5: {"NumPy": 2.5},
        10**7: {"NumPy": 2.5, "bare read": 0.8},
    }
    over_opencv = {n: {"cv2.fitLine": 2 if n == 10**7 else 3} for n in over_numpy}
    job = f"fit_line, {method}"
    RACES += sized("core", job, partial(against_numpy, method), over_numpy)
    RACES += sized("core", f"{job}, float32", partial(against_opencv, method), over_opencv, 1e-3)
RACES += sized("core", "trim_line", trimming, {1000: {"NumPy": 8}})
RACES += sized("core", "vote_circle", voting, {1000: {"NumPy": 10}}, 2e-3)
