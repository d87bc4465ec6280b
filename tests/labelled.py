"""Read the labelled photographs, and score a detector on them.

A detection matches a label when their discs overlap with IoU >= 0.8, one to one.
"""

import csv
from functools import cache

import numpy as np
from PIL import Image
from scipy.optimize import linear_sum_assignment

SETS = ("mini", "coins", "cells", "signs", "targets", "overlaps", "spheres")


@cache
def load(data, name):
    """Return each grey image of a set with its (x, y, r) labels."""
    folder = data / "images" / name
    labels = {p.name: [] for p in sorted(folder.iterdir()) if p.suffix in (".png", ".jpg")}
    with open(folder / "labels.csv", newline="") as file:
        for row in csv.DictReader(file):
            labels[row["file"]].append([float(row[key]) for key in "xyr"])
    return [(read(folder / file), np.reshape(rows, (-1, 3))) for file, rows in labels.items()]


def read(path):
    with Image.open(path) as picture:
        return np.array(picture.convert("RGBA").convert("L"))


def radius_range(images):
    """Return the labels' range of radii, a tenth wider at each end."""
    radii = np.concatenate([truth[:, 2] for _, truth in images])
    return 0.9 * radii.min(), 1.1 * radii.max()


def overlap(found, truth):
    """Return the intersection over union of every pair of discs."""
    d = np.maximum(np.linalg.norm(found[:, None, :2] - truth[None, :, :2], axis=2), 1e-9)
    a, b = np.maximum(found[:, None, 2], 1e-9), truth[None, :, 2]
    lens = (
        a * a * np.arccos(np.clip((d * d + a * a - b * b) / (2 * d * a), -1, 1))
        + b * b * np.arccos(np.clip((d * d + b * b - a * a) / (2 * d * b), -1, 1))
        - np.sqrt(np.maximum((a + b - d) * (d + a - b) * (d - a + b) * (d + a + b), 0)) / 2
    )
    return lens / (np.pi * (a * a + b * b) - lens)


def score(detect, images):
    """Return the precision, recall and F, with the counts pooled over the images."""
    hits = n_found = n_true = 0
    for image, truth in images:
        found = np.asarray(detect(image), float).reshape(-1, 3)
        close = overlap(found, truth) >= 0.8
        hits += close[linear_sum_assignment(close, maximize=True)].sum()
        n_found += len(found)
        n_true += len(truth)
    return hits / max(n_found, 1), hits / max(n_true, 1), 2 * hits / max(n_found + n_true, 1)
