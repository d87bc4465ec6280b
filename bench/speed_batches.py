"""Many short groups in one call. A size is a number of groups."""

from functools import partial
from itertools import product

import batch_twins
import clouds
import cv2
import numpy as np
import pandas as pd
from circle_detection import Ransac
from races import Entry, sized
from scipy.stats import linregress

import fastfit as ff

STACKED_POINTS = 20


def ragged(rng, groups):
    """Return the offsets and the labels of groups of 5 to 40 points."""
    sizes = rng.integers(5, 41, groups)
    return np.append(0, np.cumsum(sizes)), np.repeat(np.arange(groups), sizes)


def rings(rng, labels, noise=0.3):
    angle = rng.uniform(0, 2 * np.pi, len(labels))
    radius = rng.uniform(20, 38, labels[-1] + 1)[labels] + rng.normal(0, noise, len(labels))
    return 50 + radius * np.cos(angle), 50 + radius * np.sin(angle)


def fitted_lines(*points, **options):
    """Fields are worked out when read, so reading them is part of the job."""
    lines = ff.fit_lines(*points, **options)
    return lines.slope, lines.intercept


def fitted_circles(*points, **options):
    circles = ff.fit_circles(*points, **options)
    return circles.center, circles.radius


def slopes(answer):
    return answer[0]


def ragged_lines(method, rng, groups):
    offsets, labels = ragged(rng, groups)
    x, y = clouds.noisy_line(rng, len(labels))
    return {
        "fastfit": Entry(lambda: fitted_lines(x, y, offsets=offsets, method=method), slopes),
        "NumPy reduceat": Entry(
            lambda: batch_twins.lines(x, y, method, *batch_twins.by_offsets(offsets)), slopes
        ),
    }


def ragged_circles(method, rng, groups):
    offsets, labels = ragged(rng, groups)
    x, y = rings(rng, labels)

    def peer(twin):
        return Entry(lambda: twin(x, y, *batch_twins.by_offsets(offsets)), typical_radius)

    def typical_radius(rows):  # NumPy's fixed number of steps leaves the odd short arc unsolved
        return np.percentile(rows[:, 2], [10, 50, 90])

    return {
        "fastfit": Entry(
            lambda: fitted_circles(x, y, offsets=offsets, method=method),
            lambda answer: typical_radius(np.column_stack(answer)),
        ),
        "NumPy reduceat, solve": peer(batch_twins.kasa_by_solve),
        "NumPy, closed form": peer(batch_twins.kasa_in_closed_form),
        "NumPy, three Newton steps": peer(batch_twins.hyper),
    }


def stacked_lines(rng, groups):
    x = rng.uniform(0, 100, (groups, STACKED_POINTS))
    y = 0.7 * x + rng.normal(5, 1, (groups, STACKED_POINTS))
    sums = batch_twins.by_rows(STACKED_POINTS)
    return {
        "fastfit": Entry(lambda: fitted_lines(x, y), slopes),
        "NumPy einsum": Entry(lambda: batch_twins.lines(x, y, "ols", *sums), slopes),
        "linregress(axis=)": Entry(lambda: linregress(x, y, axis=-1), slopes),
    }


def trends(length, dtype, frames_first, rng, series):
    """Series that share one x: a trend for each pixel. The peer's matrix is worked out already."""
    times = np.arange(length, dtype=float)
    frames = rng.normal(1000 + 3 * times[:, None], 20, (length, series)).astype(dtype)
    y = frames.T if frames_first else frames.T.copy()
    solver = np.linalg.pinv(np.vander(times, 2)).astype(np.result_type(dtype, np.float32))
    columns = solver.T.copy()

    def multiply():
        values = y.astype(solver.dtype, copy=False)
        return solver @ values.T if frames_first else (values @ columns).T

    return {
        "fastfit": Entry(lambda: fitted_lines(times, y), slopes),
        "matrix product": Entry(multiply, slopes),
    }


def labelled_lines(kind, rng, groups):
    labels = ragged(rng, groups)[1]
    x, y = clouds.noisy_line(rng, len(labels))
    if kind != "sorted":
        rng.shuffle(labels)
    if kind == "shuffled float":
        labels = labels / 8

    def with_numpy():
        codes = labels if labels.dtype.kind == "i" else pd.factorize(labels, sort=True)[0]
        return batch_twins.lines(x, y, "ols", *batch_twins.by_labels(codes))

    return {
        "fastfit": Entry(lambda: fitted_lines(x, y, groups=labels, method="ols"), slopes),
        "NumPy bincount": Entry(with_numpy, slopes),
    }


def contour_lines(rng, groups):
    offsets, labels = ragged(rng, groups)
    points = (10 * np.column_stack(clouds.noisy_line(rng, len(labels)))).astype(np.int32)
    contours = tuple(part[:, None].copy() for part in np.split(points, offsets[1:-1]))
    return {
        "fastfit": Entry(lambda: fitted_lines(contours), slopes),
        "cv2.fitLine loop": Entry(
            lambda: [cv2.fitLine(contour, cv2.DIST_L2, 0, 0.01, 0.01) for contour in contours],
            lambda found: np.array(found)[:, 1, 0] / np.array(found)[:, 0, 0],
        ),
    }


def robust_circles(sizes, rng, groups):
    lengths = rng.integers(*sizes, groups, endpoint=True)
    scenes = [clouds.circle_scene(rng, n, 0.25, noise=0.3) for n in lengths]
    points = np.asfortranarray(np.vstack([scene[0] for scene in scenes]))
    radii, offsets = np.array([scene[2][2] for scene in scenes]), np.append(0, np.cumsum(lengths))
    # Given, or the peer works them out group by group in Python.
    bounds = {"x": (0.0, 100.0), "y": (0.0, 100.0), "radius": (0.0, 100.0)}
    limits = {f"break_min_{name}": low for name, (low, _) in bounds.items()}
    limits |= {f"break_max_{name}": high for name, (_, high) in bounds.items()}

    def with_peer(iterations):
        peer = Ransac(0.9, iterations=iterations, min_fitting_score=0)
        peer.detect(points, batch_lengths=lengths, seed=0, **limits)
        peer.filter(max_circles=1, deduplication_precision=None, non_maximum_suppression=False)
        found = np.full(groups, np.nan)
        found[peer.batch_lengths_circles > 0] = peer.circles[:, 2]
        return found

    def share_right(found):
        return np.mean(np.abs(found - radii) < 1)

    return {
        "fastfit": Entry(
            lambda: ff.fit_circles(points, offsets=offsets, robust=True).radius, share_right
        ),
        "circle-detection": Entry(partial(with_peer, 1000), share_right),
        "circle-detection, 20 samples": Entry(partial(with_peer, 20), share_right),
    }


MANY = 10**5
RACES = []
for method in ("ols", "orthogonal"):
    goals = {100: {"NumPy reduceat": 3}, MANY: {"NumPy reduceat": 5}}
    RACES += sized("batches", f"fit_lines, {method}", partial(ragged_lines, method), goals, 1e-6)
for method, goals in (
    ("kasa", {"NumPy reduceat, solve": 5, "NumPy, closed form": 5}),
    ("hyper", {"NumPy, three Newton steps": 5}),
):
    goals = {100: dict.fromkeys(goals, 2), MANY: goals}
    RACES += sized(
        "batches", f"fit_circles, {method}", partial(ragged_circles, method), goals, 1e-4
    )
# SciPy loops over the groups, and would take a minute to time on 100,000.
goals = {1000: {"linregress(axis=)": 10}, MANY: {"NumPy einsum": 2.5}}
RACES += sized("batches", "fit_lines, stacked", stacked_lines, goals, 1e-6)
for length, dtype in (
    *((length, "float64") for length in (4, 9, 20, 200)),
    *product((20, 200), ("float32", "uint16")),
):
    for first in (True, False):
        job = f"fit_lines, one x, {length} {dtype} on the {'first' if first else 'last'} axis"
        goals = {MANY: {"matrix product": 1.5 if length < 20 else 2}}
        RACES += sized("batches", job, partial(trends, length, dtype, first), goals, 1e-3)
for kind in ("sorted", "shuffled", "shuffled float"):
    job, goals = f"fit_lines, {kind} labels", {MANY: {"NumPy bincount": 2.5}}
    RACES += sized("batches", job, partial(labelled_lines, kind), goals, 1e-6)
goals = {groups: {"cv2.fitLine loop": 6} for groups in (100, MANY)}
RACES += sized("batches", "fit_lines, contours", contour_lines, goals, 1e-2)
for low, high, groups in ((5, 40, 100), (100, 400, 30)):
    job = f"fit_circles, robust, {low} to {high} points"
    goals = {groups: {"circle-detection": 10, "circle-detection, 20 samples": 2}}
    RACES += sized("batches", job, partial(robust_circles, (low, high)), goals, 0.05)
