"""Generated points with known answers."""

import numpy as np


def arc(x, y, r, degrees):
    angle = np.radians(degrees)
    return np.column_stack([x + r * np.cos(angle), y + r * np.sin(angle)])


def noisy_line(rng, n, slope=0.7, noise=1.0):
    x = rng.uniform(0, 100, n)
    return x, slope * x + 5 + rng.normal(0, noise, n)


def with_outliers(rng, good, n):
    """Fill up to n points with uniform ones in a square of 100; return them shuffled, flagged."""
    points = np.vstack([good, rng.uniform(0, 100, (n - len(good), 2))])
    order = rng.permutation(n)
    return points[order], order < len(good)


def circle_scene(rng, n, share=0.0, noise=0.5, degrees=360):
    """Return (points, true inliers, (x, y, r)), with a share of uniform outliers."""
    circle = np.array([*rng.uniform(40, 60, 2), rng.uniform(20, 38)])
    count = round(n * (1 - share))
    good = arc(*circle, rng.uniform(0, 360) + rng.uniform(0, degrees, count))
    return *with_outliers(rng, good + rng.normal(0, noise, good.shape), n), circle


def line_scene(rng, n, share=0.0, noise=0.5, steepest=90):
    """Return (points, true inliers, the line's two ends), with a share of uniform outliers."""
    heading = rng.uniform(-steepest, steepest)
    ends = arc(*rng.uniform(45, 55, 2), 45, [heading + 180, heading])
    good = ends[0] + rng.random((round(n * (1 - share)), 1)) * (ends[1] - ends[0])
    return *with_outliers(rng, good + rng.normal(0, noise, good.shape), n), ends


def ring(rng, circle, n, noise, degrees=360):
    points = arc(*circle, rng.uniform(0, 360) + rng.uniform(0, degrees, n))
    return points + rng.normal(0, noise, points.shape)


def segment(rng, start, end, n, noise):
    start, end = np.array([start, end], float)
    return start + rng.random((n, 1)) * (end - start) + rng.normal(0, noise, (n, 2))


def cluttered(rng, parts, share):
    good = np.vstack(parts)
    return with_outliers(rng, good, round(len(good) / (1 - share)))[0]


def four_circles(rng, n, share=0.5, noise=0.3):
    """Return n points, and the four overlapping circles that all but a share of them lie on."""
    while True:
        circles = np.column_stack([rng.uniform(30, 70, (4, 2)), rng.uniform(12, 28, 4)])
        if np.sort(np.abs(circles[:, None] - circles).max(axis=2))[:, 1].min() > 6:
            each = round(n * (1 - share) / 4)
            return cluttered(rng, [ring(rng, c, each, noise) for c in circles], share), circles


def matches(found, truth, tolerance):
    """Count the true circles that have a found one within the tolerance."""
    errors = np.abs(np.asarray(found)[:, None] - truth).max(axis=2)
    return int((errors < tolerance).any(axis=0).sum())


def parameters(circle):
    return np.append(circle.center, circle.radius)


def layouts(values):
    """Yield (name, array) for the same numbers in every awkward form."""
    wide = np.zeros((len(values), 3, *values.shape[1:]), values.dtype)
    wide[:, 1] = values
    shifted = np.zeros(values.nbytes + 1, np.uint8)[1:].view(values.dtype).reshape(values.shape)
    shifted[...] = values
    frozen = values.copy()
    frozen.flags.writeable = False
    yield "strided", wide[:, 1]
    yield "reversed", values[::-1].copy()[::-1]
    yield "fortran", np.asfortranarray(values)
    yield "swapped", values.astype(values.dtype.newbyteorder())
    yield "unaligned", shifted
    yield "read-only", frozen
    yield "unmasked", np.ma.array(values, mask=np.zeros(values.shape, bool))
    yield "list", values.tolist()


CAMERAS = ["turned", "sheared", "float32", "perspective", "saved"]


def to_world(rng, pixels, camera):
    """Map pixels to other coordinates, as a calibration would."""
    cos, sin = arc(0, 0, 0.0371, rng.uniform(0, 360, 1))[0]
    if camera == "saved":
        return np.round(0.0371 * pixels, 3)
    if camera == "sheared":
        pixels = pixels @ [[1, 0], [0.02, 1.03]]
    world = pixels @ [[cos, sin], [-sin, cos]] + 5
    if camera == "perspective":
        world /= 1 + world @ [[0.01], [0.005]]
    return world.astype(np.float32) if camera == "float32" else world
