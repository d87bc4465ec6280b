"""Each method in plain NumPy: the tests' oracle, and a peer in the benchmark."""

import math

import numpy as np


def solve_line(xx, xy, yy, method):
    """Return the slope from centred sums."""
    if method == "ols":
        return xy / xx
    return math.tan(0.5 * math.atan2(2 * xy, xx - yy))


def line(x, y, method="orthogonal", weights=None):
    """Return (slope, intercept) from two passes, which is stable."""
    mean_x, mean_y = np.average(x, weights=weights), np.average(y, weights=weights)
    u, v = x - mean_x, y - mean_y
    wu, wv = (u, v) if weights is None else (weights * u, weights * v)
    slope = solve_line(wu @ u, wu @ v, wv @ v, method)
    return slope, mean_y - slope * mean_x


def raw_line(x, y, method="orthogonal"):
    """Return (slope, intercept) from raw sums: NumPy's fastest way, though it cancels."""
    n, sum_x, sum_y = len(x), float(x.sum()), float(y.sum())
    xx = float(x @ x) - sum_x * sum_x / n
    xy = float(x @ y) - sum_x * sum_y / n
    yy = 0.0 if method == "ols" else float(y @ y) - sum_y * sum_y / n
    slope = solve_line(xx, xy, yy, method)
    return slope, (sum_y - slope * sum_x) / n


def trim_line(x, y, factor=2.0, rounds=1, method="ols"):
    """Return (slope, intercept, inliers)."""
    keep = None
    slope, intercept = raw_line(x, y, method)
    for _ in range(rounds or len(x)):
        distance = np.abs(y - (slope * x + intercept))
        if keep is None:
            keep = distance <= factor * distance.mean()
        else:
            keep &= distance <= factor * distance[keep].mean()
        slope, intercept = raw_line(x[keep], y[keep], method)
    return slope, intercept, keep


def circles_through(x, y):
    """Return the centres and radii of the triples along the first axis, by Cramer's rule."""
    ax, ay, bx, by = x[1] - x[0], y[1] - y[0], x[2] - x[0], y[2] - y[0]
    aa, bb, cross = ax * ax + ay * ay, bx * bx + by * by, 2 * (ax * by - ay * bx)
    u, v = (aa * by - bb * ay) / cross, (bb * ax - aa * bx) / cross
    return x[0] + u, y[0] + v, np.hypot(u, v)


def geometric_circle(x, y, start, weights=None, steps=50):
    """Return (x, y, radius) by Gauss-Newton steps from `start`."""
    circle = np.array(start, float)
    for _ in range(steps):
        dx, dy = x - circle[0], y - circle[1]
        distance = np.sqrt(dx * dx + dy * dy)
        rows = np.array([dx / distance, dy / distance, np.ones_like(dx)])
        weighted = rows if weights is None else rows * weights
        circle += np.linalg.solve(weighted @ rows.T, weighted @ (distance - circle[2]))
    return circle


def vote_circle(x, y, samples=50, seed=0):
    """Return ((x, y, radius), inliers): the triple of least median distance, refitted twice."""
    chosen = np.random.default_rng(seed).integers(len(x), size=(3, samples))
    with np.errstate(divide="ignore", invalid="ignore"):
        cx, cy, r = circles_through(x[chosen], y[chosen])
        distances = np.column_stack([-2 * cx, -2 * cy, np.ones(samples)]) @ [x, y, x * x + y * y]
        distances += (cx * cx + cy * cy)[:, None]
        np.sqrt(distances, out=distances)  # in place: temporaries this large cost page faults
        distances -= r[:, None]
    np.abs(distances, out=distances).partition(len(x) // 2)
    medians = distances[:, len(x) // 2]
    best = np.nanargmin(medians)
    circle = cx[best], cy[best], r[best]
    inliers = np.abs(np.hypot(x - cx[best], y - cy[best]) - r[best]) <= 2.5 * medians[best]
    for _ in range(2):
        circle = geometric_circle(x[inliers], y[inliers], circle, steps=2)
        distance = np.abs(np.hypot(x - circle[0], y - circle[1]) - circle[2])
        inliers = distance <= 3.5 * np.sqrt(np.mean(distance[inliers] ** 2))
    return circle, inliers


def algebraic_circle(x, y, method, weights=None):
    """Return (x, y, radius) from the eigenproblem M a = e N a of A z + B x + C y + D = 0."""
    mean_x, mean_y = np.average(x, weights=weights), np.average(y, weights=weights)
    u, v = x - mean_x, y - mean_y
    rows = np.array([u * u + v * v, u, v, np.ones_like(u)])
    moments = (rows if weights is None else rows * weights) @ rows.T
    z = moments[0, 3] / moments[3, 3]
    if method == "kasa":
        a, b, c, d = 1, *np.linalg.solve(moments[1:, 1:], -moments[1:, 0])
    else:
        constraint = np.diag([{"taubin": 4, "pratt": 0, "hyper": 8}[method] * z, 1, 1, 0])
        constraint[0, 3] = constraint[3, 0] = {"taubin": 0, "pratt": -2, "hyper": 2}[method]
        values, vectors = np.linalg.eig(np.linalg.solve(moments, constraint))
        a, b, c, d = vectors[:, values.real.argmax()].real
    radius = np.sqrt(b * b + c * c - 4 * a * d) / abs(2 * a)
    return np.array([mean_x - b / (2 * a), mean_y - c / (2 * a), radius])


def york_chi2(angles, x, y, sigma_x, sigma_y, correlation=0.0):
    """Return chi-squared of the best line at each angle."""
    a, b = -np.sin(angles)[..., None], np.cos(angles)[..., None]
    w = 1 / ((a * sigma_x) ** 2 + (b * sigma_y) ** 2 + 2 * a * b * correlation * sigma_x * sigma_y)
    r = a * x + b * y
    level = (w * r).sum(-1, keepdims=True) / np.broadcast_to(w, r.shape).sum(-1, keepdims=True)
    return (w * (r - level) ** 2).sum(-1)


def sklearn_svr(detector, shape):
    """Return scikit-learn's SVR for a detector's settings, and the features of a grid's cells."""
    from sklearn.svm import SVR

    places = np.indices(shape).reshape(2, -1).T - (np.array(shape) - 1) / 2
    kernel = {
        "rbf": {"gamma": 0.5 / detector.sigma**2},
        "linear": {},
        "poly": {"degree": 2, "gamma": 1, "coef0": 1},
        "sigmoid": {"gamma": 0.1},
    }[detector.kernel]
    model = SVR(kernel=detector.kernel, C=detector.C, epsilon=detector.epsilon, **kernel)
    return model, places if detector.kernel == "rbf" else places / places.max()
