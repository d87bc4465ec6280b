"""Read the labelled photographs, and score a detector on them.

A detection matches a label when they overlap with IoU >= 0.8, one to one. The detector was
developed on the first image of each set, the third, and so on; the others are held out.
"""

import csv
from functools import cache

import numpy as np
from PIL import Image
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

SETS = ("mini", "coins", "cells", "signs", "targets", "overlaps", "spheres", "bubbles")
ELLIPSE_SETS = ("prasad", "random", "industry", "calibration", "occluded")
SCAN_LINES = 100  # across an ellipse: enough for an IoU good to 0.002


@cache
def load(data, name):
    """Return each grey image of a set with its (x, y, r) or (x, y, a, b, angle) labels."""
    folder = data / ("ellipses" if name in ELLIPSE_SETS else "images") / name
    labels = {p.name: [] for p in sorted(folder.iterdir()) if p.suffix in (".png", ".jpg")}
    with open(folder / "labels.csv", newline="") as file:
        header, *lines = csv.reader(file)
    for image, *values in lines:
        labels[image].append([float(value) for value in values])
    shape = -1, len(header) - 1
    return [(read(folder / image), np.reshape(rows, shape)) for image, rows in labels.items()]


def held_out(data, name):
    return load(data, name)[1::2]


def read(path):
    with Image.open(path) as picture:
        return np.array(picture.convert("RGBA").convert("L"))


def radius_range(images):
    """Return the labels' range of radii, a tenth wider at each end."""
    radii = np.concatenate([truth[:, 2] for _, truth in images])
    return 0.9 * radii.min(), 1.1 * radii.max()


def half_height(ellipse):
    _, _, a, b, angle = ellipse
    return np.hypot(a * np.sin(angle), b * np.cos(angle))


def chords(ellipse, heights):
    """Return where level lines enter and leave an ellipse; the same place if they miss it."""
    x, y, a, b, angle = ellipse
    reach = half_height(ellipse)
    t = (heights - y) / reach
    middle = x + t * (a * a - b * b) * np.sin(angle) * np.cos(angle) / reach
    half = a * b / reach * np.sqrt(np.maximum(1 - t * t, 0))
    return middle - half, middle + half


def ellipse_overlap(found, truth):
    step = 2 * half_height(truth.T) / SCAN_LINES
    heights = truth[:, 1] + step * (np.arange(SCAN_LINES)[:, None] - (SCAN_LINES - 1) / 2)
    left, right = chords(truth.T, heights)
    result = np.zeros((len(found), len(truth)))
    for row, ellipse in zip(result, found, strict=True):
        if np.isfinite(ellipse).all() and ellipse[2:4].min() > 0:
            enter, leave = chords(ellipse, heights)
            both = step * np.maximum(np.minimum(right, leave) - np.maximum(left, enter), 0).sum(0)
            row[:] = both / (np.pi * (ellipse[2] * ellipse[3] + truth[:, 2] * truth[:, 3]) - both)
    return result


def overlap(found, truth):
    """Return the intersection over union of every pair of discs, or of ellipses."""
    if truth.shape[1] == 5:
        return ellipse_overlap(found, truth)
    d = np.maximum(np.linalg.norm(found[:, None, :2] - truth[None, :, :2], axis=2), 1e-9)
    a, b = np.maximum(found[:, None, 2], 1e-9), truth[None, :, 2]
    lens = (
        a * a * np.arccos(np.clip((d * d + a * a - b * b) / (2 * d * a), -1, 1))
        + b * b * np.arccos(np.clip((d * d + b * b - a * a) / (2 * d * b), -1, 1))
        - np.sqrt(np.maximum((a + b - d) * (d + a - b) * (d - a + b) * (d + a + b), 0)) / 2
    )
    return lens / (np.pi * (a * a + b * b) - lens)


def score(detect, images, least_overlap=0.8):
    """Return the precision, recall and F, with the counts pooled over the images."""
    hits = n_found = n_true = 0
    for image, truth in images:
        found = np.asarray(detect(image), float).reshape(-1, truth.shape[1])
        close = overlap(found, truth) >= least_overlap
        hits += close[linear_sum_assignment(close, maximize=True)].sum()
        n_found += len(found)
        n_true += len(truth)
    return hits / max(n_found, 1), hits / max(n_true, 1), 2 * hits / max(n_found + n_true, 1)


def share_of_dots(found, truth):
    """Return the share of the labels that have a centre within 1.5 pixels or a quarter radius."""
    gaps, _ = KDTree(np.reshape(found, (-1, 3))[:, :2]).query(truth[:, :2])
    return np.mean(gaps < np.maximum(1.5, truth[:, 2] / 4))
