"""Minimum zones and enclosing circles."""

import cv2
import forms
import numpy as np
from races import Entry, sized
from scipy.optimize import linprog

import fastfit as ff


def profile(rng, n):
    return 100 * forms.ring(rng, n) + [300, 200]


def form_error(result):
    return result.form_error


def minimax(columns, values):
    """Return the combination of the columns and a constant whose worst miss is least."""
    design, ones = np.c_[columns, np.ones(len(values))], np.ones((len(values), 1))
    rows = np.block([[design, -ones], [-design, -ones]])
    cost = np.eye(rows.shape[1])[-1]
    return linprog(cost, rows, np.r_[values, -values], bounds=(None, None)).x[:-2]


def linprog_circle(points):
    """Start from Kasa's centre, and linearise the distances until the step no longer matters."""
    design = np.c_[2 * points, np.ones(len(points))]
    center = np.linalg.lstsq(design, (points**2).sum(1), rcond=None)[0][:2]
    while True:
        radii = np.hypot(*(points - center).T)
        step = minimax((points - center) / radii[:, None], radii)
        center += step
        if step @ step < 1e-6 * radii[0] * np.ptp(radii):
            return np.ptp(np.hypot(*(points - center).T))


def linprog_line(points):
    """One program: the vertical zone, which is the true one on a long, thin edge."""
    (slope,) = minimax(*points.T)
    return np.ptp(points @ [-slope, 1]) / np.hypot(slope, 1)


def enclosing(rng, n):
    points = profile(rng, n).astype(np.float32)
    return {
        "fastfit": Entry(lambda: ff.fit_circle(points, method="enclosing"), lambda c: c.radius),
        "cv2.minEnclosingCircle": Entry(lambda: cv2.minEnclosingCircle(points), lambda c: c[1]),
    }


def enclosing_batch(rng, count):
    stack = np.array([profile(rng, 100) for _ in range(count)], np.float32)
    return {
        "fastfit": Entry(lambda: ff.fit_circles(stack, method="enclosing"), lambda c: c.radius),
        "cv2.minEnclosingCircle": Entry(
            lambda: [cv2.minEnclosingCircle(points)[1] for points in stack], np.array
        ),
    }


def zone_circle(rng, n):
    points = profile(rng, n)
    return {
        "fastfit": Entry(lambda: ff.fit_circle(points, method="zone"), form_error),
        "linprog": Entry(lambda: linprog_circle(points), float),
    }


def zone_line(rng, n):
    x = rng.uniform(0, 100, n)
    points = np.c_[x, 0.2 * x + rng.normal(0, 0.05, n)]
    return {
        "fastfit": Entry(lambda: ff.fit_line(points, method="zone"), form_error),
        "linprog": Entry(lambda: linprog_line(points), float),
    }


OVER_OPENCV = {n: {"cv2.minEnclosingCircle": 2} for n in (20, 100, 1000, 10**5)}
OVER_LINPROG = {n: {"linprog": 50} for n in (20, 100, 1000, 10**4)}
RACES = [
    *sized("form", "enclosing circle", enclosing, OVER_OPENCV, 1e-4),
    *sized("form", "enclosing circles of 100", enclosing_batch, {1000: OVER_OPENCV[100]}, 1e-4),
    *sized("form", "zone circle", zone_circle, OVER_LINPROG, 1e-6),
    *sized("form", "zone line", zone_line, OVER_LINPROG, 1e-6),
]
