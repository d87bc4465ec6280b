"""The calipers' accuracy and speed, and detect_lines beside OpenCV on photographs."""

import csv
import timeit
from functools import partial

import cv2
import numpy as np
import parts
from report import duration, times
from scipy.optimize import linear_sum_assignment

import fastfit as ff

TRIALS = 60
MEASUREMENTS = {
    "circle, radius 10": (parts.circle_trial, 10, {}),
    "circle, radius 50": (parts.circle_trial, 50, {}),
    "circle, radius 30, blur 3": (parts.circle_trial, 30, {"blur": 3}),
    "circle, radius 40, contrast 2": (parts.circle_trial, 40, {"contrast": 2}),
    "ellipse, semi-axes 30 and 15": (parts.ellipse_trial, (30, 15), {}),
    "line's ends, 30 apart": (parts.line_trial, 30, {}),
    "line's ends, 100 apart": (parts.line_trial, 100, {}),
    "width 4, 100 long": (parts.width_trial, 4, {}),
    "width 25, 100 long": (parts.width_trial, 25, {}),
}


def least_times(calls, number, rounds=7):
    """Time the calls in turn, so that each meets the same conditions."""
    seconds = [[timeit.timeit(call, number=number) for call in calls] for _ in range(rounds)]
    return np.min(seconds, axis=0) / number


def test_caliper_accuracy(record_table):
    rows = []
    for name, (trial, size, exposure) in MEASUREMENTS.items():
        rng = np.random.default_rng(1)
        results = [trial(ff, rng, size, **exposure) for _ in range(TRIALS)]
        errors, claimed = np.swapaxes(results, 0, 1)
        rms, ratio = (np.sqrt(np.mean(values**2)) for values in (errors, errors / claimed))
        rows.append([name, f"{rms:.4f}", f"{abs(errors).max():.3f}", f"{ratio:.2f}"])
    header = ["measured", "rms error", "worst", "error over standard error"]
    record_table("caliper-accuracy", header, rows)


def test_caliper_times(record_table):
    rows = []
    for radius in (20, 50, 80):
        crop = parts.exposed(
            parts.disc((200, 200), (100.3, 99.6), radius), np.random.default_rng(0)
        )
        images = crop, np.pad(crop, (0, 4800), "edge")
        calls = [partial(ff.measure_circle, image, (101, 99), radius + 1) for image in images]
        small, large, detect = least_times([*calls, partial(ff.detect_circles, crop)], 100)
        rows.append([radius, *map(duration, (small, large, detect)), times(detect / small)])
    header = ["radius", "200 x 200", "5,000 x 5,000", "`detect_circles`, 200 x 200", "ratio"]
    record_table("caliper-times", header, rows)


def edge_drawing(image):
    detector = cv2.ximgproc.createEdgeDrawing()
    detector.detectEdges(image)
    return detector.detectLines()


DETECTORS = {
    "fastfit": lambda image: ff.detect_lines(image).endpoints,
    "EdgeDrawing": edge_drawing,
    "LSD": lambda image: cv2.createLineSegmentDetector().detect(image)[0],
}


def as_complex(segments):
    """Return the starts and the ends."""
    return (np.reshape(segments, (-1, 2, 2)) @ [1, 1j]).T


def shared_length(found, truth):
    """Return the length that each segment keeps within 2 pixels and 10 degrees of a label."""
    start, end = truth
    length = abs(end - start)
    # In each label's own frame, the real part runs along it and the imaginary part across.
    p, q = (found[..., None] - start) * length / (end - start)
    low, high = np.sort(np.clip([p.real, q.real], 0, length), axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        slope = (q - p).imag / (q - p).real
        gap = np.maximum(*(abs(p.imag + slope * (along - p.real)) for along in (low, high)))
    return np.where((abs(slope) <= np.tan(np.radians(10))) & (gap <= 2), high - low, 0)


def lengths_matched(found, truth):
    """Return the length that is matched one to one, that found, and that labelled."""
    shared = shared_length(found, truth)
    matched = shared[linear_sum_assignment(shared, maximize=True)].sum()
    return matched, *(abs(end - start).sum() for start, end in (found, truth))


def test_segments(data, record_table):
    folder, labels = data / "segments" / "york", {}
    with open(folder / "labels.csv", newline="") as file:
        for name, *values in list(csv.reader(file))[1:]:
            labels.setdefault(name, []).append([float(value) for value in values])
    lengths, seconds = [], []
    for name in sorted(labels):
        image = cv2.imread(str(folder / name), cv2.IMREAD_GRAYSCALE)
        calls = [partial(detect, image) for detect in DETECTORS.values()]
        lengths.append([lengths_matched(as_complex(c()), as_complex(labels[name])) for c in calls])
        seconds.append(least_times(calls, 1, rounds=5))
    medians, rows = np.median(seconds, axis=0), []
    tuned, unseen = (np.sum(lengths[first::2], axis=0) for first in (0, 1))
    for name, one, other, time in zip(DETECTORS, tuned, unseen, medians, strict=True):
        f_tuned, f = (2 * hit / (found + labelled) for hit, found, labelled in (one, other))
        scores = [f"{value:.3f}" for value in (*(other[0] / other[1:]), f, f_tuned)]
        rows.append([name, *scores, duration(time), times(time / medians[0])])
    header = ["detector", "precision", "recall", "F", "F on the other five", "time", "ratio"]
    record_table("segment-scores", header, rows)
