"""Batches in vectorised NumPy, in the fastest forms found: raw sums, which cancel far from 0."""

import numpy as np


def by_offsets(offsets):
    """Return each group's size, and a function that sums a product of columns in each group."""
    starts = offsets[:-1]
    return np.diff(offsets), lambda a, b=None: np.add.reduceat(a if b is None else a * b, starts)


def by_labels(labels):
    return np.bincount(labels), lambda a, b=None: np.bincount(labels, a if b is None else a * b)


def by_rows(length):
    def total(a, b=None):
        return a @ np.ones(length) if b is None else np.einsum("...i,...i", a, b)

    return length, total


def lines(x, y, method, n, total):
    """Return the slopes and intercepts."""
    mean_x, mean_y = total(x) / n, total(y) / n
    xx = total(x, x) / n - mean_x * mean_x
    xy = total(x, y) / n - mean_x * mean_y
    if method == "ols":
        slope = xy / xx
    else:
        half = 0.5 * (total(y, y) / n - mean_y * mean_y - xx)
        slope = (half + np.sqrt(half * half + xy * xy)) / xy
    return slope, mean_y - slope * mean_x


def kasa_by_solve(x, y, n, total):
    """Return rows of (x, y, radius) from the normal equations and a batched `solve`."""
    z = x * x + y * y
    sum_x, sum_y, xx, xy, yy = total(x), total(y), total(x, x), total(x, y), total(y, y)
    matrix = np.array([[xx, xy, sum_x], [xy, yy, sum_y], [sum_x, sum_y, n + 0 * xx]])
    right = np.array([total(x, z), total(y, z), xx + yy])
    a, b, c = np.linalg.solve(matrix.transpose(2, 0, 1), right.T[..., None])[..., 0].T
    return np.column_stack([a / 2, b / 2, np.sqrt(c + (a * a + b * b) / 4)])


def hyper(x, y, n, total, steps=3):
    """Return rows of (x, y, radius): centred moments, then Newton's steps on the cubic."""
    mean_x, mean_y = total(x) / n, total(y) / n
    u, v = x - np.repeat(mean_x, n), y - np.repeat(mean_y, n)
    uu, vv = u * u, v * v
    z = uu + vv
    xx, yy, xy = total(uu) / n, total(vv) / n, total(u, v) / n
    xz, yz, mean_z = total(u, z) / n, total(v, z) / n, xx + yy
    variance, det = total(z, z) / n - mean_z * mean_z, xx * yy - xy * xy
    a2 = 4 * det - 4 * mean_z * mean_z - variance
    a1 = (variance + 4 * det) * mean_z - xz * xz - yz * yz
    a0 = xz * (xz * yy - yz * xy) + yz * (yz * xx - xz * xy) - variance * det
    e = -a0 / a1
    for _ in range(steps - 1):
        e -= (a0 + e * (a1 + e * (a2 + 4 * e * e))) / (a1 + e * (2 * a2 + 16 * e * e))
    twice = 2 * (e * (e - mean_z) + det)
    a, b = (xz * (yy - e) - yz * xy) / twice, (yz * (xx - e) - xz * xy) / twice
    return np.column_stack([a + mean_x, b + mean_y, np.sqrt(a * a + b * b + mean_z - 2 * e)])


def kasa_in_closed_form(x, y, n, total):
    """Return the same from centred moments, with the 2 x 2 system written out."""
    xx, yy = x * x, y * y
    z = xx + yy
    mean_x, mean_y, xx, yy = total(x) / n, total(y) / n, total(xx) / n, total(yy) / n
    mean_z = xx + yy
    xx, yy, xy = xx - mean_x * mean_x, yy - mean_y * mean_y, total(x, y) / n - mean_x * mean_y
    xz, yz = total(x, z) / n - mean_x * mean_z, total(y, z) / n - mean_y * mean_z
    twice = 2 * (xx * yy - xy * xy)
    a, b = (xz * yy - yz * xy) / twice, (yz * xx - xz * xy) / twice
    return np.column_stack([a, b, np.sqrt((a - mean_x) ** 2 + (b - mean_y) ** 2 + xx + yy)])
