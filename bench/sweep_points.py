"""The sweep's cases for points: every function and option, in every dtype and layout."""

from functools import partial

import batch_twins
import clouds
import cv2
import numpy as np
import pandas as pd
import robust_peers
import twins
from speed_measuring import york

import fastfit as ff

SIZES = [3, 30, 1000, 10**5, 10**7]


def separate(dtype):
    return lambda points: tuple(np.ascontiguousarray(points.T, dtype))


FORMS = {
    "float64": separate(float),
    "float32": separate(np.float32),
    "int64": separate(np.int64),
    "int16": separate(np.int16),
    "(n, 2) float64": lambda points: (points,),
    "(n, 2) float32": lambda points: (points.astype(np.float32),),
    "(n, 2) int64": lambda points: (points.astype(np.int64),),
    "contour int32": lambda points: (points.astype(np.int32)[:, None],),
    "Fortran": lambda points: (np.asfortranarray(points),),
    "columns of (n, 3)": lambda points: tuple(np.column_stack([points, points[:, 0]]).T[:2]),
    "reversed": lambda points: tuple(np.ascontiguousarray(points.T)[:, ::-1]),
    "byte-swapped": separate(">f8"),
    "lists": lambda points: tuple(points.T.tolist()),
    "list of pairs": lambda points: (list(map(tuple, points.tolist())),),
    "pandas": lambda points: tuple(pd.Series(column) for column in points.T.copy()),
    "data frame": lambda points: (pd.DataFrame(points),),
}


def columns(given):
    """What a NumPy user does first. Float32 stays as it is, which is fastest though inexact."""
    arrays = [np.asarray(values) for values in given]
    if len(arrays) == 1:
        arrays = arrays[0].reshape(-1, 2).T
    return [a if a.dtype in (np.float32, np.float64) else a.astype(float) for a in arrays]


def opencv_line(given):
    points = given[0] if len(given) == 1 else np.column_stack(given)
    if getattr(points, "dtype", None) not in (np.int32, np.float32):
        points = np.asarray(points, np.float32)
    return cv2.fitLine(points, cv2.DIST_L2, 0, 0.01, 0.01)


def kasa(x, y, weights=None):
    """NumPy's fastest circle: raw sums and a small solve."""
    z = x * x + y * y
    wx, wy = (x, y) if weights is None else (weights * x, weights * y)
    total, sum_z = (len(x), z.sum()) if weights is None else (weights.sum(), weights @ z)
    sum_x, sum_y, xy = wx.sum(), wy.sum(), wx @ y
    matrix = [[wx @ x, xy, sum_x], [xy, wy @ y, sum_y], [sum_x, sum_y, total]]
    a, b, c = np.linalg.solve(matrix, [wx @ z, wy @ z, sum_z])
    return a / 2, b / 2, np.sqrt(c + (a * a + b * b) / 4)


def geometric(x, y, weights=None):
    return twins.geometric_circle(x, y, kasa(x, y, weights), weights, steps=2)


def weighted_line(x, y, w):
    wx, total = w * x, w.sum()
    mean_x, mean_y = wx.sum() / total, w @ y / total
    return (wx @ y - total * mean_x * mean_y) / (wx @ x - total * mean_x * mean_x)


def line_points(n):
    return 100 * clouds.line_scene(np.random.default_rng(n), n, steepest=40)[0]


def circle_points(n):
    return 100 * clouds.circle_scene(np.random.default_rng(n), n)[0]


def plain_line(form, n):
    given = form(line_points(n))
    peers = {"NumPy": lambda: twins.raw_line(*columns(given)), "cv2": lambda: opencv_line(given)}
    return lambda: ff.fit_line(*given), peers


def plain_circle(method, form, n):
    given = form(circle_points(n))
    twin = geometric if method == "geometric" else kasa
    return lambda: ff.fit_circle(*given, method=method), {"NumPy": lambda: twin(*columns(given))}


def options(n):
    """Return name -> (fastfit's call, NumPy's)."""
    x, y = line_points(n).T.copy()
    u, v = circle_points(n).T.copy()
    w = np.random.default_rng(0).uniform(0.5, 2, n)
    holes = np.where(np.arange(n) % 20 == 19, np.nan, y)
    masked = np.ma.masked_invalid(holes)
    line, circle = ff.fit_line(x, y), ff.fit_circle(u, v)
    slope, intercept, (cx, cy), r = line.slope, line.intercept, circle.center, circle.radius
    curve = ff.fit_polynomial(x, y, 2)
    powers = curve.coefficients[::-1]

    def kept(keep):
        return twins.raw_line(x[keep], holes[keep])

    return {
        "fit_line, ols": (
            lambda: ff.fit_line(x, y, method="ols"),
            lambda: twins.raw_line(x, y, "ols"),
        ),
        "fit_line, weights": (
            lambda: ff.fit_line(x, y, method="ols", weights=w),
            lambda: weighted_line(x, y, w),
        ),
        "fit_line, sigma_y": (
            lambda: ff.fit_line(x, y, sigma_y=w),
            lambda: weighted_line(x, y, 1 / (w * w)),
        ),
        "fit_line, Deming": (
            lambda: ff.fit_line(x, y, sigma_x=2, sigma_y=1),
            lambda: twins.raw_line(x, y),
        ),
        "fit_line, through": (
            lambda: ff.fit_line(x, y, method="ols", through=(1, 2)),
            lambda: ((dx := x - 1) @ (y - 2)) / (dx @ dx),
        ),
        "fit_line, NaN omitted": (
            lambda: ff.fit_line(x, holes, nan_policy="omit"),
            lambda: kept(np.isfinite(holes)),
        ),
        "fit_line, masked": (lambda: ff.fit_line(x, masked), lambda: kept(~masked.mask)),
        "fit_circle, weights": (lambda: ff.fit_circle(u, v, weights=w), lambda: geometric(u, v, w)),
        "fit_circle, hyper, weights": (
            lambda: ff.fit_circle(u, v, method="hyper", weights=w),
            lambda: kasa(u, v, w),
        ),
        "fit_circle, fixed radius": (
            lambda: ff.fit_circle(u, v, radius=r),
            lambda: geometric(u, v),
        ),
        "fit_circle, bounded": (
            lambda: ff.fit_circle(u, v, radius=(0, 0.99 * r)),
            lambda: geometric(u, v),
        ),
        "fit_polynomial, 2": (lambda: ff.fit_polynomial(x, y, 2), lambda: np.polyfit(x, y, 2)),
        "fit_polynomial, 2, weights": (
            lambda: ff.fit_polynomial(x, y, 2, weights=w),
            lambda: np.polyfit(x, y, 2, w=w),
        ),
        "trim_line": (lambda: ff.trim_line(x, y), lambda: twins.trim_line(x, y)),
        "Moments, line": (
            lambda: ff.Moments().update(x, y).line("orthogonal"),
            lambda: twins.raw_line(x, y),
        ),
        "Moments, circle": (lambda: ff.Moments().update(u, v).circle(), lambda: kasa(u, v)),
        "Line.predict": (lambda: line.predict(x), lambda: slope * x + intercept),
        "Line.residuals": (lambda: line.residuals(x, y), lambda: 0.8 * y - 0.6 * x - intercept),
        "Circle.residuals": (
            lambda: circle.residuals(u, v),
            lambda: np.sqrt((u - cx) ** 2 + (v - cy) ** 2) - r,
        ),
        "PolynomialFit.predict": (lambda: curve.predict(x), lambda: np.polyval(powers, x)),
    }


held = {}  # one size's data at a time


def option(name, n):
    if n not in held:
        held.clear()
        held[n] = options(n)
    ours, twin = held[n][name]
    return ours, {"NumPy": twin}


def errors_in_both(n):
    entries = york(np.random.default_rng(n), n)
    return entries["fastfit"].call, {"odrpack": entries["odrpack"].call}


def three_points():
    corners = (0.0, 0.0), (6.0, 0.0), (0.0, 8.0)
    return lambda: ff.circle_through(*corners), {
        "NumPy": lambda: twins.circles_through(*np.transpose(corners))
    }


def voting(n):
    x, y = clouds.circle_scene(np.random.default_rng(n), n, 0.3)[0].T.copy()
    return lambda: ff.vote_circle(x, y), {"NumPy": lambda: twins.vote_circle(x, y)}


def robust_line(share, threshold, n):
    points = clouds.line_scene(np.random.default_rng(n), n, share, steepest=40)[0]
    peers = {
        "skimage": lambda: robust_peers.skimage_line(points, 1.5),
        "sklearn": lambda: robust_peers.sklearn_line(points, 1.5),
    }
    if n <= 1000 and share < 0.5:  # beyond, it is slow or wrong
        peers["cv2 Huber"] = lambda: robust_peers.huber_line(points.astype(np.float32))
    return lambda: ff.fit_line(points, robust=True, threshold=threshold), peers


def robust_circle(share, threshold, n):
    points = np.asfortranarray(clouds.circle_scene(np.random.default_rng(n), n, share)[0])
    samples = int(np.log(1e-3) / np.log1p(-((0.99 - share) ** 3))) + 1
    peers = {"skimage": lambda: robust_peers.skimage_circle(points, 1.5)}
    if n <= 1000:
        peers["circle-detection"] = lambda: robust_peers.detected_circle(points, 1.5, samples)
    return lambda: ff.fit_circle(points, robust=True, threshold=threshold), peers


def sequential_lines(points):
    for _ in range(3):
        slope, intercept = robust_peers.skimage_line(points, 0.9)
        distances = np.abs(slope * points[:, 0] + intercept - points[:, 1]) / np.hypot(1, slope)
        points = points[distances > 0.9]


def finding_lines(n):
    rng = np.random.default_rng(n)
    parts = [clouds.segment(rng, *clouds.line_scene(rng, 2)[2], n // 4, 0.3) for _ in range(3)]
    points = clouds.cluttered(rng, parts, 0.25)
    return lambda: ff.find_lines(points), {"skimage, three times": lambda: sequential_lines(points)}


def finding_circles(n):
    points = np.asfortranarray(clouds.four_circles(np.random.default_rng(n), n)[0])
    peer = partial(robust_peers.detected_circles, points, 0.6, 3000, n / 20)
    return lambda: ff.find_circles(points), {"circle-detection": peer}


def stacked(dtype, axis, length, groups):
    y = np.random.default_rng(0).uniform(0, 100, (groups, length)).astype(dtype)
    y = np.asfortranarray(y) if axis == "first" else y
    x, sums = (
        np.arange(length, dtype=np.float32 if dtype == "float32" else float),
        batch_twins.by_rows(length),
    )
    return lambda: ff.fit_lines(x, y, method="ols").slope, {
        "NumPy einsum": lambda: batch_twins.lines(x, np.asarray(y, x.dtype), "ols", *sums)
    }


def cases():
    for n in SIZES:
        for name, form in FORMS.items():
            if n < 10**7 or "list" not in name:
                yield f"fit_line, {name}", n, partial(plain_line, form, n)
                yield f"fit_circle, hyper, {name}", n, partial(plain_circle, "hyper", form, n)
            if n < 10**7:
                yield f"fit_circle, {name}", n, partial(plain_circle, "geometric", form, n)
        for name in options(3):
            yield name, n, partial(option, name, n)
    yield "circle_through", 3, three_points
    for n in SIZES[1:4]:
        yield "fit_line, York", n, partial(errors_in_both, n)
        yield "vote_circle", n, partial(voting, n)
        for share in (0, 0.2, 0.5, 0.8) if n > 30 else (0, 0.2, 0.5):
            for threshold in (None, 1.5):
                label = f"robust, {share:.0%} outliers, threshold {threshold}"
                yield f"fit_line, {label}", n, partial(robust_line, share, threshold, n)
                yield f"fit_circle, {label}", n, partial(robust_circle, share, threshold, n)
    for n in (200, 2000, 20_000):
        yield "find_lines", n, partial(finding_lines, n)
        yield "find_circles", n, partial(finding_circles, n)
    for dtype in ("float64", "float32", "uint16"):
        for axis in ("last", "first"):
            for length, groups in ((4, 10**5), (50, 10**5), (5000, 1000), (20, 10)):
                name = f"fit_lines, one x, {length} points along the {axis} axis, {dtype}"
                yield name, groups, partial(stacked, dtype, axis, length, groups)
