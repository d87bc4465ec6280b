"""Points on shapes in space, and their least-squares fits by NumPy and SciPy."""

import numpy as np
from scipy.optimize import leastsq
from scipy.spatial.transform import Rotation


def pose(rng, points):
    """Turn and move points at random; return them, where the origin went, and the z axis."""
    turn, origin = Rotation.from_quat(rng.normal(size=4)).as_matrix(), rng.uniform(-5, 5, 3)
    return points @ turn.T + origin, origin, turn[:, 2]


def line(rng, n, noise):
    return pose(rng, np.outer(rng.uniform(-4, 4, n), [0, 0, 1]) + rng.normal(0, noise, (n, 3)))


def plane(rng, n, noise, width=3):
    return pose(rng, rng.uniform(-1, 1, (n, 3)) * [4, width, 0] + rng.normal(0, noise, (n, 3)))


def sphere(rng, n, noise, degrees=180):
    """A cap of radius 2, out to this angle from its pole."""
    height, turn = rng.uniform(np.cos(np.radians(degrees)), 1, n), rng.uniform(0, 2 * np.pi, n)
    ring = np.sqrt(1 - height**2)
    points = 2 * np.column_stack([ring * np.cos(turn), ring * np.sin(turn), height])
    return pose(rng, points + rng.normal(0, noise, (n, 3)))


def cylinder(rng, n, noise, degrees=360, length=6):
    turn = rng.uniform(0, np.radians(degrees), n)
    points = np.column_stack(
        [2 * np.cos(turn), 2 * np.sin(turn), length * rng.uniform(-0.5, 0.5, n)]
    )
    return pose(rng, points + rng.normal(0, noise, (n, 3)))


def circle(rng, n, noise, degrees=360):
    return cylinder(rng, n, noise, degrees, length=0)


def cluttered(rng, points, share):
    """Add uniform clutter in the points' box, made at least half as thick as it is long."""
    middle, half = (points.max(0) + points.min(0)) / 2, np.ptp(points, axis=0) / 2
    count = round(len(points) * share / (1 - share))
    clutter = middle + 1.2 * np.maximum(half, half.max() / 2) * rng.uniform(-1, 1, (count, 3))
    return np.vstack([points, clutter])


def principal_axes(points, weights=None):
    """Return the centroid, and the axes as rows with the narrowest first."""
    centroid = np.average(points, axis=0, weights=weights)
    centred = (points - centroid) * (1 if weights is None else np.sqrt(weights)[:, None])
    return centroid, np.linalg.svd(centred, full_matrices=False)[2][::-1]


def fit_sphere(points, center, radius, **options):
    """Return (x, y, z, radius)."""

    def distances(guess):
        return np.linalg.norm(points - guess[:3], axis=1) - guess[3]

    def jacobian(guess):
        away = guess[:3] - points
        return np.vstack([away.T / np.linalg.norm(away, axis=1), -np.ones(len(points))])

    return leastsq(distances, [*center, radius], Dfun=jacobian, col_deriv=True, **options)[0]


def fit_cylinder(points, point, direction, radius, **options):
    """Return (radius, direction, sum of squares). The axis is (a + c z, b + d z, z) in a frame."""
    frame = np.linalg.svd(np.reshape(direction, (1, 3)))[2][::-1]
    x, y, z = frame @ (points - point).T

    def offsets(guess):
        a, b, c, d, _ = guess
        along = ((x - a) * c + (y - b) * d + z) / (1 + c * c + d * d)
        u, v = x - a - along * c, y - b - along * d
        return u, v, along, np.sqrt(u * u + v * v + (z - along) ** 2)

    def jacobian(guess):
        u, v, along, distance = offsets(guess)
        u, v = -u / distance, -v / distance
        return np.array([u, v, u * along, v * along, -np.ones(len(x))])

    def distances(guess):
        return offsets(guess)[3] - guess[4]

    best = leastsq(distances, [0, 0, 0, 0, radius], Dfun=jacobian, col_deriv=True, **options)[0]
    axis = np.array([best[2], best[3], 1]) @ frame
    return best[4], axis / np.linalg.norm(axis), np.sum(distances(best) ** 2)
