"""The detectors beside OpenCV: on photographs, on rendered discs, and over sizes and types."""

import time
from functools import partial

import labelled
import numpy as np
import pytest
import rings
from image_peers import edge_drawing, edge_drawing_ellipses, hough_alt
from pictures import disc, dotted, half_plane, oval, photograph, textured
from report import duration, times

import fastfit as ff
from fastfit._kernels.dispatch import KERNEL_SET

DETECTORS = {"fastfit": ff.detect_circles, "EdgeDrawing": edge_drawing, "Hough ALT": hough_alt}
FASTFITS = ff.detect_circles, ff.SVRCircleDetector().detect


def least_time(call, *arguments, rounds=3, patience=1):
    """Return the least of a few timings; after `patience` seconds, start no more."""
    seconds = []
    while len(seconds) < rounds and sum(seconds) < patience:
        start = time.perf_counter()
        call(*arguments)
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def test_photograph_scores(data, record_table):
    rows, columns = [], []
    for name in labelled.SETS:
        images = labelled.held_out(data, name)
        bounded = partial(ff.detect_circles, radius=labelled.radius_range(images))
        scores = [labelled.score(detect, images) for detect in (*DETECTORS.values(), bounded)]
        ours, drawing, hough, given = (f for _, _, f in scores)
        columns.append([*scores[0][:2], ours, drawing, hough, max(drawing, hough), given])
        rows.append([name, len(images), *(f"{value:.3f}" for value in columns[-1])])
    rows.append(["mean", "", *(f"{value:.3f}" for value in np.mean(columns, axis=0))])
    header = ["precision", "recall", "F", "EdgeDrawing F", "Hough ALT F", "better peer"]
    record_table("photograph-scores", ["set", "images", *header, "F given the radii"], rows)


def test_photograph_times(data, record_table):
    rows = []
    for name in (*labelled.SETS, "noise"):
        seconds = [
            [least_time(detect, image, patience=0.04) for detect in DETECTORS.values()]
            for image, _ in labelled.load(data, name)
        ]
        ours, *peers = np.median(seconds, axis=0)
        cells = [cell for peer in peers for cell in (duration(peer), times(peer / ours))]
        rows.append([name, duration(ours), *cells])
    header = ["set", "fastfit", "EdgeDrawing", "ratio", "Hough ALT", "ratio"]
    record_table("photograph-times", header, rows)


def test_dots_and_radius(data, record_table):
    rows = []
    for image, truth in labelled.load(data, "dots"):
        bounded = partial(ff.detect_circles, radius=labelled.radius_range([(image, truth)]))
        rows.append([f"{image.shape[1]} x {image.shape[0]}", len(truth)])
        for detect in ff.detect_circles, bounded, edge_drawing:
            share = labelled.share_of_dots(detect(image), truth)
            rows[-1].append(f"{share:.1%} in {duration(least_time(detect, image))}")
    header = ["frame", "labels", "fastfit", "given the radii", "EdgeDrawing"]
    record_table("calibration-dots", header, rows)


def test_ellipse_photographs(data, record_table):
    rows = []
    detectors = ff.detect_ellipses, edge_drawing_ellipses
    for name in labelled.ELLIPSE_SETS:
        images = labelled.held_out(data, name)
        ours, peer = (labelled.score(detect, images) for detect in detectors)
        seconds = np.median([[least_time(d, image) for d in detectors] for image, _ in images], 0)
        scores = (f"{value:.3f}" for value in (*ours, peer[2]))
        rows.append(
            [name, len(images), *scores, duration(seconds[0]), times(seconds[1] / seconds[0])]
        )
    header = ["set", "images", "precision", "recall", "F", "EdgeDrawing F", "time", "ratio"]
    record_table("ellipse-photographs", header, rows)


def test_rendered_ellipses(record_table):
    rng = np.random.default_rng(0)
    rows = []
    for ratio in 0.8, 0.5, 0.3, 0.2:
        errors, halves = [], []
        for a in rng.uniform(30, 70, 40):
            truth = np.r_[rng.uniform(79, 81, 2), a, a * ratio, rng.uniform(-1.5, 1.5)]
            cover = oval((160, 160), *truth)
            errors += [*(np.asarray(ff.detect_ellipses(photograph(cover)))[:1] - truth)]
            cover *= half_plane(cover.shape, *truth[:2], rng.uniform(0, 7))
            halves.append((photograph(cover, rng, 2, 0.7), truth[None]))
        medians = (f"{error:.4f}" for error in np.median(np.abs(errors), axis=0)[[0, 2, 3]])
        hidden = labelled.score(ff.detect_ellipses, halves)[1]
        rows.append([ratio, f"{len(errors) / 40:.0%}", *medians, f"{hidden:.0%}"])
    header = ["axis ratio", "found", "error of x", "of a", "of b", "found when half hidden"]
    record_table("rendered-ellipses", header, rows)


def test_rendered_discs(record_table):
    rows = []
    for radii, blur, noise in [
        ((3, 6), 0, 0),
        ((6, 60), 0, 0),
        ((6, 60), 1, 0),
        ((6, 60), 2, 0),
        ((15, 60), 4, 0),
        ((6, 60), 0, 5),
    ]:
        rng = np.random.default_rng(0)
        truths = rng.uniform((79, 79, radii[0]), (81, 81, radii[1]), (60, 3))
        images = [photograph(disc((160, 160), *truth), rng, noise, blur) for truth in truths]
        row = ["{} to {}".format(*radii), blur, noise]
        for detect in ff.detect_circles, edge_drawing:
            found = [np.asarray(detect(image)) for image in images]
            errors = np.array([f[0] - t for f, t in zip(found, truths, strict=True) if len(f)])
            row += [f"{len(errors) / len(images):.0%}", "", ""]
            if len(errors):
                centre = np.median(np.hypot(errors[:, 0], errors[:, 1]))
                row[-2:] = f"{centre:.4f}", f"{errors[:, 2].mean():+.4f}"
        rows.append(row)
    header = ["found", "centre error", "radius bias"]
    record_table(
        "rendered-discs",
        ["radius", "blur", "noise", *header, *(f"EdgeDrawing: {name}" for name in header)],
        rows,
    )


def test_false_circles(record_table):
    rng = np.random.default_rng(0)
    rows = []
    for level in 1, 5, 20, 60:
        images = [photograph(np.full((256, 256), 0.5), rng, level) for _ in range(200)]
        counts = [sum(map(len, map(detect, images))) for detect in FASTFITS]
        rows.append([f"Gaussian, {level} grey levels", *counts])
    for blur in 1, 3:
        images = [photograph(rng.normal(0.5, blur / 2, (256, 256)), blur=blur) for _ in range(200)]
        counts = [sum(map(len, map(detect, images))) for detect in FASTFITS]
        rows.append([f"Gaussian, blurred by {blur} px", *counts])
    record_table("false-circles", ["200 images of noise", "detect_circles", "SVR"], rows)


def clean(shape):
    """Return slightly noisy discs, one in each 200-pixel square."""
    side = min(200, *shape)
    tile = photograph(disc((side, side), side / 2 - 0.7, side / 2 - 0.4, side / 4))
    image = np.tile(tile, (shape[0] // side + 1, shape[1] // side + 1))[: shape[0], : shape[1]]
    return image + np.random.default_rng(0).integers(0, 5, shape, np.uint8)


SCENES = {"clean": clean, "textured": lambda shape: textured(shape, np.random.default_rng(0))}
FORMS = {
    "uint8": lambda image: image,
    "uint16": lambda image: image * np.uint16(257),
    "float32": lambda image: image / np.float32(255),
    "float64": lambda image: image / 255,
    "every other column": lambda image: image.repeat(2, axis=1)[:, ::2],
    "Fortran order": np.asfortranarray,
    "colour": lambda image: np.dstack([image, image // 4 * 3, np.roll(image, 1, axis=0) // 2]),
}
SWEEP = [
    *[(shape, "uint8") for shape in ((32, 32), (128, 128), (480, 640), (1500, 2000), (4000, 6000))],
    *[((1500, 2000), form) for form in list(FORMS)[1:]],
    ((32, 32), "colour"),
    ((480, 640), "colour"),
]


@pytest.mark.parametrize("scene", SCENES)
def test_sweep(scene, record_table):
    """FASTFIT_KERNELS=baseline fills the other pair of tables."""
    rows = []
    for shape, form in SWEEP:
        image = FORMS[form](SCENES[scene](shape))
        rounds = 30 if image.size < 1e5 else 8
        ours, peer, svr = (
            least_time(detect, image, rounds=rounds)
            for detect in (ff.detect_circles, edge_drawing, FASTFITS[1])
        )
        size = f"{shape[1]} x {shape[0]}"
        rows.append([size, form, duration(ours), duration(peer), times(peer / ours), duration(svr)])
    header = ["size", "form", "detect_circles", "EdgeDrawing", "ratio", "SVR"]
    kernels = "baseline" if KERNEL_SET == "baseline" else "widest"
    record_table(f"image-sweep-{scene}-{kernels}", header, rows)


def test_growth_and_threads(record_table):
    rows = []
    for label, image in [
        ("100 discs", dotted(10, 10)),
        ("1,024 discs", dotted(32, 32)),
        ("10,000 discs", dotted(100, 100)),
        ("textured", SCENES["textured"]((3000, 4000))),
    ]:
        seconds = {1: [], 2: []}
        for workers in (1, 2) * 4:
            with ff.set_workers(workers):
                seconds[workers].append(least_time(ff.detect_circles, image, rounds=2))
        one, two = map(min, seconds.values())
        size = f"{image.size / 1e6:.1f}", len(ff.detect_circles(image))
        per_pixel = duration(one / image.size)
        rows.append([label, *size, duration(one), per_pixel, duration(two), times(one / two)])
    header = ["scene", "megapixels", "found", "one thread", "a pixel", "two threads", "gain"]
    record_table("image-growth", header, rows)


def test_noisy_rings(record_table):
    """Both detectors, on seeds that no constant was set on."""
    centerline = partial(ff.detect_circles, rings="centerline", max_circles=1)
    rows = []
    for shape, count in ((240, 300), 200), ((480, 640), 40), ((800, 220), 40):
        for family in rings.FAMILIES:
            samples = [rings.make(family, 10_000 + seed, shape) for seed in range(count)]
            rows.append([f"{shape[1]} x {shape[0]}", count, family])
            for detect in FASTFITS[1], centerline:
                errors = np.array([max(rings.error(detect(s.image), s)) for s in samples])
                rows[-1] += [f"{np.mean(errors < 1):.1%}", f"{np.median(errors):.3f}"]
    header = ["SVR: within 1 px", "median", "detect_circles: within 1 px", "median"]
    record_table("noisy-rings", ["size", "images", "family", *header], rows)
