"""Real clouds for the finder, from the reference data, which is not part of the project."""

import csv

import numpy as np
from skimage import io, measure

import fastfit as ff

# The labels are rough, so a circle is right within this share of the labelled radius.
STEM_TOLERANCE = 0.3


def stem_slices(data):
    """Return (points, labelled circle) for each slice of a scanned tree."""
    folder = data / "points/stem_slices"
    with np.load(folder / "slices.npz") as slices, (folder / "labels.csv").open() as labels:
        return [
            (slices[row["slice"]], np.array([row[key] for key in "xyr"], float))
            for row in csv.DictReader(labels)
        ]


def stem_scores(slices, seeds):
    """Return the share of slices whose stem is found, and the other circles a slice."""
    scores = []
    for points, (x, y, radius) in slices:
        for seed in seeds:
            found = ff.find_circles(points, seed=seed)
            errors = np.maximum(np.hypot(*(found.center - (x, y)).T), np.abs(found.radius - radius))
            is_found = (errors < STEM_TOLERANCE * radius).any()
            scores.append((is_found, len(found) - is_found))
    return np.mean(scores, axis=0)


def corridor(data):
    return np.load(data / "points/corridor/map.npy")


def board_contours(data):
    image = io.imread(data / "images/unlabelled/board.jpg", as_gray=True)
    return measure.find_contours(image, image.max() / 2)
