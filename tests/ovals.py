"""Points on ellipses, and the ellipse's algebraic fits in plain NumPy."""

import numpy as np


def rim(ellipse, turn):
    x, y, a, b, angle = ellipse
    spokes = (a * np.cos(turn) + 1j * b * np.sin(turn)) * np.exp(1j * angle)
    return np.column_stack([x + spokes.real, y + spokes.imag])


def noisy(rng, ellipse, n, noise, degrees=360):
    turn = rng.uniform(0, 2 * np.pi) + np.radians(degrees) * np.arange(n) / n
    return rim(ellipse, turn) + rng.normal(0, noise, (n, 2))


def parameters(ellipse):
    return np.array([*ellipse.center, *ellipse.axes, ellipse.angle])


def from_conic(a, b, c, d, e, f):
    matrix = np.array([[a, b / 2], [b / 2, c]])
    center = np.linalg.solve(matrix, [-d / 2, -e / 2])
    values, vectors = np.linalg.eigh(matrix / -(f + (d * center[0] + e * center[1]) / 2))
    return np.array([*center, *values**-0.5, np.arctan(vectors[1, 0] / vectors[0, 0])])


def design(x, y):
    u, v = x - x.mean(), y - y.mean()
    return np.array([u * u, u * v, v * v, u, v, np.ones_like(u)])


def direct(x, y):
    """Halir and Flusser's form of the direct fit."""
    terms = design(x, y)
    scatter = terms @ terms.T
    linear = -np.linalg.solve(scatter[3:, 3:], scatter[3:, :3])
    rest = scatter[:3, :3] + scatter[:3, 3:] @ linear
    vectors = np.linalg.eig([rest[2] / 2, -rest[1], rest[0] / 2])[1].real
    squares = vectors[:, np.argmax(4 * vectors[0] * vectors[2] - vectors[1] ** 2)]
    return from_conic(*squares, *linear @ squares) + np.array([x.mean(), y.mean(), 0, 0, 0])


def taubin(x, y):
    *terms, one = design(x, y)
    u, v, zero = terms[3], terms[4], 0 * one
    by_u, by_v = np.array([2 * u, v, zero, one, zero]), np.array([zero, u, 2 * v, zero, one])
    values, vectors = np.linalg.eig(np.linalg.solve(by_u @ by_u.T + by_v @ by_v.T, np.cov(terms)))
    conic = vectors[:, np.argmin(values.real)].real
    centred = from_conic(*conic, -conic @ np.mean(terms, axis=1))
    return centred + np.array([x.mean(), y.mean(), 0, 0, 0])
