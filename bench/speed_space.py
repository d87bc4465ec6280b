"""Shapes in space. SciPy starts near the truth, which fastfit is not told."""

from functools import partial

import cv2
import numpy as np
import solids
from races import Entry, sized

import fastfit as ff

NOISE = 0.01


def sizes_of(vector):
    return np.abs(vector).ravel()


def plane_by_eigh(points):
    """Raw sums are NumPy's fastest way, though they cancel far from the origin."""
    mean = np.ones(points.shape[-2]) @ points / points.shape[-2]
    scatter = points.swapaxes(-1, -2) @ points / points.shape[-2]
    return np.linalg.eigh(scatter - mean[..., None] * mean[..., None, :])[1][..., 0]


def lines(rng, n):
    points = solids.line(rng, n, NOISE)[0].astype(np.float32)
    return {
        "fastfit": Entry(lambda: ff.fit_line(points), lambda line: sizes_of(line.direction)),
        "cv2.fitLine": Entry(
            lambda: cv2.fitLine(points, cv2.DIST_L2, 0, 0.01, 0.01), lambda line: sizes_of(line[:3])
        ),
    }


def planes(rng, n):
    points = solids.plane(rng, n, NOISE)[0]
    return {
        "fastfit": Entry(lambda: ff.fit_plane(points), lambda plane: sizes_of(plane.normal)),
        "cv2.PCACompute": Entry(
            lambda: cv2.PCACompute(points, None), lambda pca: sizes_of(pca[1][2])
        ),
        "NumPy eigh": Entry(lambda: plane_by_eigh(points), sizes_of),
    }


def many_planes(rng, groups):
    stack = np.array([solids.plane(rng, 20, NOISE)[0] for _ in range(groups)])
    return {
        "fastfit": Entry(lambda: ff.fit_planes(stack).normal, sizes_of),
        "batched eigh": Entry(lambda: plane_by_eigh(stack), sizes_of),
    }


def spheres(rng, n):
    points, center, _ = solids.sphere(rng, n, NOISE, 90)
    return {
        "fastfit": Entry(lambda: ff.fit_sphere(points), lambda sphere: sphere.radius),
        "leastsq": Entry(
            partial(solids.fit_sphere, points, center + 0.1, 2.1), lambda found: found[3]
        ),
    }


def cylinders(rng, n):
    points, point, direction = solids.cylinder(rng, n, NOISE, 180)
    peer = partial(solids.fit_cylinder, points, point + 0.1, direction + 0.05, 2.1)
    return {
        "fastfit": Entry(lambda: ff.fit_cylinder(points), lambda cylinder: cylinder.radius),
        "leastsq": Entry(peer, lambda found: found[0]),
    }


def subsampled_ransac(points, threshold, samples=52, scored=256):
    """Enough samples for a 99.9% chance at half outliers, scored on a few points, and one refit."""
    rng = np.random.default_rng(0)
    corners, few = (
        points[rng.integers(len(points), size=(3, samples))],
        points[rng.integers(len(points), size=scored)],
    )
    normals = np.cross(corners[1] - corners[0], corners[2] - corners[0])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
    levels = np.einsum("ij,ij->i", normals, corners[0])
    best = np.where(
        normals.any(axis=1), (np.abs(few @ normals.T - levels) < threshold).sum(axis=0), 0
    ).argmax()
    return plane_by_eigh(points[np.abs(points @ normals[best] - levels[best]) < threshold])


def robust_planes(rng, n):
    """The peers are given the threshold."""
    import open3d

    points = rng.permutation(solids.cluttered(rng, solids.plane(rng, n // 2, NOISE)[0], 0.5))
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    return {
        "fastfit": Entry(
            lambda: ff.fit_plane(points, robust=True), lambda plane: sizes_of(plane.normal)
        ),
        "Open3D": Entry(
            lambda: cloud.segment_plane(3 * NOISE, 3, 100, 0.999),
            lambda found: sizes_of(found[0][:3]),
        ),
        "NumPy RANSAC": Entry(partial(subsampled_ransac, points, 3 * NOISE), sizes_of),
    }


SIZES = (30, 1000, 10**5)
RACES = [
    *sized("space", "fit_line, 3-D", lines, {n: {"cv2.fitLine": 2.5} for n in SIZES}, 1e-3),
    *sized(
        "space", "fit_plane", planes, {n: {"cv2.PCACompute": 4, "NumPy eigh": 4} for n in SIZES}
    ),
    *sized("space", "fit_planes, 20 points each", many_planes, {10**4: {"batched eigh": 8}}),
    *sized("space", "fit_sphere", spheres, {n: {"leastsq": 10} for n in SIZES}, 1e-6),
    *sized("space", "fit_cylinder", cylinders, {n: {"leastsq": 10} for n in SIZES}, 1e-6),
    *sized(
        "space",
        "fit_plane, 50% outliers",
        robust_planes,
        {n: {"Open3D": 10, "NumPy RANSAC": 2} for n in SIZES[1:]},
        1e-2,
    ),
]
