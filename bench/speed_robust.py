"""One shape among 40% outliers."""

from functools import partial

import clouds
import cv2
import numpy as np
import ovals
import robust_peers as peers
from races import Entry, sized

import fastfit as ff

THRESHOLD = 1.5  # three times the noise
ENOUGH_TRIPLES = 29  # to draw three inliers with probability 0.999


def line_slope(line):
    return line.slope


def lines(threshold, rng, n):
    points = clouds.line_scene(rng, n, 0.4, steepest=30)[0]
    single = points.astype(np.float32)
    return {
        "fastfit": Entry(lambda: ff.fit_line(points, robust=True, threshold=threshold), line_slope),
        "skimage ransac": Entry(lambda: peers.skimage_line(points, THRESHOLD), lambda v: v[0]),
        "RANSACRegressor": Entry(lambda: peers.sklearn_line(points, THRESHOLD), lambda v: v[0]),
        "cv2 Huber": Entry(lambda: peers.huber_line(single), lambda v: v[0]),
    }


def circles(threshold, rng, n):
    points = clouds.circle_scene(rng, n, 0.4)[0]
    columns = np.asfortranarray(points)
    return {
        "fastfit": Entry(
            lambda: ff.fit_circle(points, robust=True, threshold=threshold), clouds.parameters
        ),
        "skimage ransac": Entry(lambda: peers.skimage_circle(points, THRESHOLD), np.asarray),
        "circle-detection": Entry(
            lambda: peers.detected_circle(columns, THRESHOLD, ENOUGH_TRIPLES), np.asarray
        ),
    }


def ellipses(rng, n):
    good = ovals.noisy(rng, (50, 50, 35, 20, 0.4), round(0.6 * n), 0.5)
    points = clouds.with_outliers(rng, good, n)[0]
    return {
        "fastfit": Entry(lambda: ff.fit_ellipse(points, robust=True), lambda fit: fit.axes),
        "skimage ransac": Entry(lambda: peers.skimage_ellipse(points, THRESHOLD), np.asarray),
    }


def clean_lines(rng, n):
    """Time 50 clouds, for some of them need no search."""
    sets = [clouds.line_scene(rng, n, steepest=30)[0].astype(np.float32) for _ in range(50)]
    return {
        "fastfit": Entry(
            lambda: [ff.fit_line(points, robust=True) for points in sets], lambda v: v[0].angle
        ),
        "cv2 Huber": Entry(
            lambda: [cv2.fitLine(points, cv2.DIST_HUBER, 0, 0.01, 0.01) for points in sets],
            lambda v: np.arctan(v[0][1, 0] / v[0][0, 0]),
        ),
    }


RACES = [
    *sized("robust", "fit_line, robust, 50 clean sets", clean_lines, {20: {"cv2 Huber": 2}}, 0.02),
    *sized("robust", "fit_ellipse, robust", ellipses, {1000: {"skimage ransac": 200}}, 0.02),
]
for job, build, names in [
    ("fit_line", lines, ["skimage ransac", "RANSACRegressor", "cv2 Huber"]),
    ("fit_circle", circles, ["skimage ransac", "circle-detection"]),
]:
    for label, threshold, goal in [("given threshold", THRESHOLD, 25), ("no threshold", None, 8)]:
        goals = {1000: dict.fromkeys(names, goal), 10**5: dict.fromkeys(names, 10)}
        RACES += sized("robust", f"{job}, robust, {label}", partial(build, threshold), goals, 0.02)
