"""Answers to 60 digits, by mpmath."""

import mpmath as mp
import numpy as np

mp.mp.dps = 60


def numbers(values):
    return [mp.mpf(float(value)) for value in values]


def centred_sums(x, y, weights=None):
    x, y = numbers(x), numbers(y)
    w = numbers(np.ones(len(x)) if weights is None else weights)
    mean_x, mean_y = mp.fdot(w, x) / mp.fsum(w), mp.fdot(w, y) / mp.fsum(w)
    u, v = [a - mean_x for a in x], [b - mean_y for b in y]
    wu, wv = ([a * b for a, b in zip(w, each, strict=True)] for each in (u, v))
    return mp.fsum(w), mean_x, mean_y, mp.fdot(wu, u), mp.fdot(wu, v), mp.fdot(wv, v)


def line(x, y, method="orthogonal", weights=None):
    """Return (slope, intercept, rms)."""
    total, mean_x, mean_y, xx, xy, yy = centred_sums(x, y, weights)
    if method == "ols":
        slope, squares = xy / xx, yy - xy * xy / xx
    else:
        root = mp.hypot(xx - yy, 2 * xy)
        slope, squares = 2 * xy / (xx - yy + root), (xx + yy - root) / 2
    return float(slope), float(mean_y - slope * mean_x), float(mp.sqrt(abs(squares) / total))


def digits(found, truth):
    """Return the correct digits of a number or vector, relative to its largest entry."""
    error = np.abs(np.subtract(found, truth)).max() / np.abs(truth).max()
    return -np.log10(max(error, 1e-16))


def circle(x, y, start, radius=None):
    """Return the stationary (x, y, radius) of the geometric fit that is nearest to `start`."""
    x, y = numbers(x), numbers(y)

    def distances(a, b):
        return [mp.hypot(u - a, v - b) for u, v in zip(x, y, strict=True)]

    def gradient(a, b):
        each = distances(a, b)
        pull = [1 - (radius or mp.fsum(each) / len(each)) / distance for distance in each]
        return mp.fdot(pull, [u - a for u in x]), mp.fdot(pull, [v - b for v in y])

    a, b = mp.findroot(gradient, numbers(start[:2]))
    return np.array([a, b, radius or mp.fsum(distances(a, b)) / len(x)], float)


def polynomial(x, y, degree):
    """Return the least-squares coefficients, lowest power first, and the fitted values."""
    with mp.workdps(200):
        design = mp.matrix([[value**power for power in range(degree + 1)] for value in numbers(x)])
        solution = mp.lu_solve(design.T * design, design.T * mp.matrix(numbers(y)))
        return np.array(list(solution), float), np.array(list(design * solution), float)


def ellipse(x, y, start):
    """Return the (x, y, a, b, angle) of least squared distance, by Gauss-Newton steps."""
    points = list(zip(numbers(x), numbers(y), strict=True))
    guess = mp.matrix(numbers(start))
    for _ in range(40):
        rows, distances = zip(*(ellipse_distance(*point, *guess) for point in points), strict=True)
        jacobian = mp.matrix(rows)
        step = mp.lu_solve(jacobian.T * jacobian, jacobian.T * mp.matrix(distances))
        guess -= step
        if mp.norm(step) < 1e-16:
            return [float(value) for value in guess]
    raise ArithmeticError("no convergence")


def ellipse_distance(x, y, center_x, center_y, a, b, angle):
    """Return the derivatives of a near point's distance, and the distance."""
    turn = mp.expj(angle)
    point = mp.mpc(x - center_x, y - center_y) / turn
    u, v = point.real, point.imag
    t = mp.findroot(
        lambda t: (a * a - b * b) * mp.cos(t) * mp.sin(t) - a * u * mp.sin(t) + b * v * mp.cos(t),
        mp.atan2(v / b, u / a),
        solver="newton",
    )
    foot, normal = (
        mp.mpc(a * mp.cos(t), b * mp.sin(t)),
        mp.sign(mp.mpc(b * mp.cos(t), a * mp.sin(t))),
    )
    outward = normal * turn
    row = [outward.real, outward.imag, normal.real * mp.cos(t), normal.imag * mp.sin(t)]
    row.append((1j * foot / normal).real)
    return [-value for value in row], ((point - foot) / normal).real
