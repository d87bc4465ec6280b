"""Correct digits on NIST's reference sets, beside the peers."""

import circle_fit
import clouds
import cv2
import exact
import numpy as np
import reference
from scipy.stats import linregress
from skimage.measure import CircleModel, LineModelND

import fastfit as ff


def skimage_circle(points):
    model = CircleModel.from_estimate(points)
    return np.append(model.center, model.radius)


CIRCLES = {
    "fastfit": lambda points: clouds.parameters(ff.fit_circle(points)),
    "circle_fit.standardLSQ": circle_fit.standardLSQ,
    "circle_fit.lm": lambda points: circle_fit.lm(
        points, np.array(circle_fit.taubinSVD(points)[:3])
    ),
    "circle_fit.hyperLSQ": circle_fit.hyperLSQ,
    "scikit-image": skimage_circle,
}
DIRECTIONS = {
    "fastfit": lambda points: ff.fit_line(points).direction,
    "cv2.fitLine": lambda points: cv2.fitLine(np.float32(points), cv2.DIST_L2, 0, 0, 0)[:2, 0],
    "scikit-image": lambda points: LineModelND.from_estimate(points).direction,
}


def fastfit_errors(x, y):
    line = ff.fit_line(x, y, method="ols")
    return line.slope, line.intercept, line.slope_stderr, line.intercept_stderr


def polyfit_errors(x, y):
    fitted, covariance = np.polyfit(x, y, 1, cov=True)
    return *fitted, *np.sqrt(np.diag(covariance))


def linregress_errors(x, y):
    line = linregress(x, y)
    return line.slope, line.intercept, line.stderr, line.intercept_stderr


REGRESSIONS = {
    "fastfit": fastfit_errors,
    "np.polyfit": polyfit_errors,
    "linregress": linregress_errors,
}
NORRIS = 1.00211681802045, -0.262323073774029, 0.429796848199937e-3, 0.232818234301152


def circle_digits(found, truth):
    return min(exact.digits(found[:2], truth[:2]), exact.digits(found[2], truth[2]))


def test_correct_digits(data, record_table):
    norris = reference.table(data, "nist_strd/norris")
    circles, lines = reference.nist_circles(data), reference.nist_lines(data)
    digits = {}
    for name, fit in CIRCLES.items():
        digits["30 circles: centre and radius", name] = [
            circle_digits(fit(points), truth) for points, truth in circles
        ]
    for name, fit in DIRECTIONS.items():
        found = [(fit(points), truth) for points, truth in lines]
        digits["12 lines: direction", name] = [
            exact.digits(d * np.sign(d @ t), t) for d, t in found
        ]
    for name, fit in REGRESSIONS.items():
        digits["Norris: slope, intercept, their errors", name] = list(
            map(exact.digits, fit(norris["x"], norris["y"]), NORRIS)
        )
    rows = [[*key, f"{min(each):.1f}", f"{np.median(each):.1f}"] for key, each in digits.items()]
    record_table("accuracy", ["NIST set", "library", "worst digits", "median digits"], rows)
    assert all(min(each) >= 12 for (_, name), each in digits.items() if name == "fastfit")
