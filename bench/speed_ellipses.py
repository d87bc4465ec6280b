"""Plain ellipses."""

import cv2
import numpy as np
import ovals
from races import Entry, sized
from scipy.optimize import least_squares

import fastfit as ff

TRUTH = (300, 200, 100, 60, 0.5)


def axes(ellipse):
    return ellipse.axes


def box_axes(box):
    return sorted(np.array(box[1]) / 2, reverse=True)


def scipy_ellipse(x, y):
    """Minimise true distances from the direct fit, finding each nearest point by Newton steps."""
    latest = {}

    def distances(guess):
        center_x, center_y, a, b, angle = guess
        cosine, sine = np.cos(angle), np.sin(angle)
        u = (x - center_x) * cosine + (y - center_y) * sine
        v = (y - center_y) * cosine - (x - center_x) * sine
        t = np.arctan2(v * a, u * b)
        for _ in range(3):
            c, s = np.cos(t), np.sin(t)
            slope = (a * a - b * b) * (c * c - s * s) - a * u * c - b * v * s
            t -= ((a * a - b * b) * c * s - a * u * s + b * v * c) / slope
        c, s = np.cos(t), np.sin(t)
        length = np.hypot(b * c, a * s)
        nu, nv = b * c / length, a * s / length
        moves = [nu * cosine - nv * sine, nu * sine + nv * cosine, nu * c, nv * s]
        latest["jacobian"] = -np.array([*moves, nv * a * c - nu * b * s]).T
        return nu * (u - a * c) + nv * (v - b * s)

    return least_squares(distances, ovals.direct(x, y), lambda _: latest["jacobian"], method="lm").x


def direct(rng, n):
    points = ovals.noisy(rng, TRUTH, n, 0.5).astype(np.float32)
    x, y = points.T.astype(float, order="C")
    return {
        "fastfit": Entry(lambda: ff.fit_ellipse(points, method="direct"), axes),
        "cv2.fitEllipseDirect": Entry(lambda: cv2.fitEllipseDirect(points), box_axes),
        "NumPy": Entry(lambda: ovals.direct(x, y), lambda found: found[2:4]),
    }


def geometric(rng, n):
    points = ovals.noisy(rng, TRUTH, n, 0.5).astype(np.float32)
    x, y = points.T.astype(float, order="C")
    return {
        "fastfit": Entry(lambda: ff.fit_ellipse(points), axes),
        "cv2.fitEllipse": Entry(lambda: cv2.fitEllipse(points), box_axes),
        "least_squares": Entry(lambda: scipy_ellipse(x, y), lambda found: found[2:4]),
    }


SIZES = (20, 100, 1000, 10**5)
OVER_DIRECT = {n: {"cv2.fitEllipseDirect": 3, "NumPy": 3} for n in SIZES}
OVER_OTHERS = {n: {"cv2.fitEllipse": 2 if n >= 1000 else None, "least_squares": 30} for n in SIZES}
RACES = [
    *sized("ellipses", "fit_ellipse, direct", direct, OVER_DIRECT, 1e-4),
    *sized("ellipses", "fit_ellipse", geometric, OVER_OTHERS, 2e-3),
]
