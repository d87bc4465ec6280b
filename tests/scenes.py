"""Generated clouds of many shapes, for the finder."""

import numpy as np


def ellipse(rng, parameters, n, noise, degrees=360):
    x, y, major, minor, angle = parameters
    turn = np.radians(rng.uniform(0, 360) + rng.uniform(0, degrees, n))
    points = (major * np.cos(turn) + 1j * minor * np.sin(turn)) * np.exp(1j * angle)
    return np.column_stack([x + points.real, y + points.imag]) + rng.normal(0, noise, (n, 2))


def plate(rng, rows, columns, points=40):
    """Return unit rings, 3 apart, of evenly spaced points; and their centres."""
    centres = 3.0 * np.indices((rows, columns)).reshape(2, -1).T
    angle = np.arange(points) * 2 * np.pi / points
    exact = (centres[:, None] + np.column_stack([np.cos(angle), np.sin(angle)])).reshape(-1, 2)
    return exact + rng.normal(0, 0.01, exact.shape), centres


def dashes(rng, rows, columns, points=20):
    starts = np.indices((columns, rows)).reshape(2, -1).T * [3 * points, points]
    exact = (starts[:, None] + np.arange(points)[:, None] * [1, 0]).reshape(-1, 2)
    return exact + rng.normal(0, 0.05, exact.shape)


def walk(rng, n):
    return rng.normal(size=(n, 2)).cumsum(axis=0)


def spiral(rng, n):
    radius = np.sqrt(2.0 * np.arange(n))
    points = radius[:, None] * np.column_stack([np.cos(radius / 2), np.sin(radius / 2)])
    return points + rng.normal(0, 0.02, points.shape)


def strokes(rng, n):
    """Curved strokes of 50 points, which cross as often at any n."""
    count = n // 50
    heading = rng.uniform(0, 2 * np.pi, (count, 1)) + rng.normal(0, 0.02, (count, 1)) * np.arange(
        50
    )
    paths = np.stack([np.cos(heading), np.sin(heading)], axis=-1).cumsum(axis=1)
    points = (rng.uniform(0, 40 * np.sqrt(count), (count, 1, 2)) + paths).reshape(-1, 2)
    return points + rng.normal(0, 0.1, points.shape)


def lattice(_rng, n):
    return np.indices(2 * [round(np.sqrt(n))], float).reshape(2, -1).T
