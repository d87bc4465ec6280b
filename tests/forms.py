"""Fits of form by trying every candidate centre or direction: slow, and plainly right."""

import numpy as np
from scipy.spatial import ConvexHull


def ring(rng, n, noise=0.01, turn=2 * np.pi):
    angle = rng.uniform(0, turn, n) + rng.uniform(0, 2 * np.pi)
    return (1 + noise * rng.uniform(-1, 1, (n, 1))) * np.c_[np.cos(angle), np.sin(angle)]


def chords(points):
    """Return each pair's difference and midpoint."""
    a, b = np.unique(points, axis=0)[np.array(np.triu_indices(len(np.unique(points, axis=0)), 1))]
    return b - a, (a + b) / 2


def crossings(normals, through, others, others_through):
    """Return where each of some lines meets each of some others."""
    a, b = normals[:, None], others[None]
    p, q = (normals * through).sum(1)[:, None], (others * others_through).sum(1)[None]
    det = a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
    tops = np.stack([p * b[..., 1] - q * a[..., 1], q * a[..., 0] - p * b[..., 0]], -1)
    meets = abs(det) > 1e-6 * np.hypot(*a.T).T * np.hypot(*b.T).T
    return tops[meets] / det[meets, None]


def distances(centers, points):
    return np.linalg.norm(centers[:, None] - points, axis=-1)


def centers_of(points):
    return crossings(*chords(points), *chords(points))


def strip_width(points):
    edges, _ = chords(points)
    return np.min(np.ptp(points @ (edges[:, ::-1] * [1, -1]).T, axis=0) / np.hypot(*edges.T))


def zone_width(points):
    return np.ptp(distances(centers_of(points), points), axis=1).min(initial=np.inf)


def enclosing_radius(points):
    return distances(np.r_[centers_of(points), chords(points)[1]], points).max(1).min()


def empty_radii(points):
    """Return the radii of the greatest empty circles centred inside the hull, and on it."""
    sides = ConvexHull(points).equations
    on_sides = crossings(*chords(points), sides[:, :2], -sides[:, 2:] * sides[:, :2])
    centers = np.r_[centers_of(points), on_sides]
    outside = (centers @ sides[:, :2].T + sides[:, 2]).max(1)
    radii = distances(centers, points).min(1)
    return radii[outside < -1e-11].max(initial=0), radii[abs(outside) <= 1e-11].max()
