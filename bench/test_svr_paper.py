"""The SVR paper's comparison redone, with what each kernel and each stage contributes."""

import time
from functools import cache, partial

import numpy as np
import rings
from image_peers import BASELINES
from pictures import ring
from report import duration, times
from test_images import least_time
from twins import sklearn_svr

import fastfit as ff
from fastfit._core.image.svr import search as svr_search

# Each baseline gets, for each family, the blur that does best on other seeds.
BLURS = (1, 2, 3, 5)
TUNING_SEEDS = range(100, 104)
SEEDS = range(20_000, 20_020)


@cache
def samples(family, seeds=SEEDS):
    return [rings.make(family, seed) for seed in seeds]


def trial(detect, images):
    """Return each image's centre error, radius error and time."""
    rows = []
    for sample in images:
        start = time.perf_counter()
        found = detect(sample.image)
        seconds = time.perf_counter() - start
        rows.append([*rings.error(found, sample), seconds])
    return np.transpose(rows)


def tuned(baseline, family):
    def loss(sigma):
        errors = trial(partial(baseline, sigma=sigma), samples(family, TUNING_SEEDS))[0]
        return np.minimum(errors, 5).mean()

    return partial(baseline, sigma=min(BLURS, key=loss))


def median(errors):
    return f"{np.median(errors):.3f}" if np.median(errors) < np.inf else "missed"


def test_comparison(record_table):
    rows = []
    for family in rings.FAMILIES:
        methods = {name: tuned(baseline, family) for name, baseline in BASELINES.items()}
        for name, detect in {"SVR": ff.SVRCircleDetector().detect, **methods}.items():
            centre, radius, seconds = trial(detect, samples(family))
            if name == "SVR":
                ours = np.median(seconds)
            errors = f"{np.mean(centre < 1):.0%}", median(centre), median(radius)
            speed = duration(np.median(seconds)), times(np.median(seconds) / ours)
            rows.append([family if name == "SVR" else "", name, *errors, *speed])
    header = ["centre within 1 px", "centre error", "radius error", "time", "over SVR's"]
    record_table("svr-comparison", ["family", "method", *header], rows)


def with_smoother(smoother, image):
    record = svr_search.detect_circle(ff.Circles._descriptor, image, smoother, 1.0, 0.7, 0.2, 0)[0]
    return np.column_stack([record["x"], record["y"], record["level"]])


def unrefined(smoother, image):
    return svr_search.coarse_circle(image, smoother, 1.0, 0.7, 0.2, 0)


def variants_table(variants, seeds):
    rows = []
    for name, detect in variants.items():
        trials = [trial(detect, samples(family, seeds)) for family in rings.FAMILIES]
        errors = [np.maximum(centre, radius) for centre, radius, _ in trials]
        cells = [f"{np.mean(error < 1):.0%}, {median(error)}" for error in errors]
        rows.append([name, *cells, duration(np.median([seconds for _, _, seconds in trials]))])
    return ["", *rings.FAMILIES, "time"], rows


def test_ablation(record_table):
    variants = {
        "the SVR": partial(with_smoother, "rbf"),
        "a Gaussian blur in its place": partial(with_smoother, "blur"),
        "neither": partial(with_smoother, "nothing"),
        "the SVR's first grid, unrefined": partial(unrefined, "rbf"),
    }
    record_table("svr-ablation", *variants_table(variants, range(20_000, 20_100)))


def test_kernels(record_table):
    names = "rbf", "linear", "poly", "sigmoid"
    variants = {name: ff.SVRCircleDetector(name).detect for name in names}
    record_table("svr-kernels", *variants_table(variants, range(20_000, 20_010)))


def test_solver(record_table):
    noise = np.random.default_rng(0).normal(0, 0.3, (32, 32))
    labels = np.clip(2 * ring((32, 32), 15.3, 16.1, 10, 2) - 1 + noise, -1, 1)
    rows = []
    for settings in [
        {},
        {"C": 10, "sigma": 1.5},
        {"kernel": "linear"},
        {"kernel": "poly"},
        {"kernel": "sigmoid"},
    ]:
        detector = ff.SVRCircleDetector(**settings)
        model, places = sklearn_svr(detector, labels.shape)
        ours = least_time(detector.regress, labels, rounds=20)
        peer = least_time(model.fit, places, labels.ravel())
        gap = np.abs(detector.regress(labels).ravel() - model.predict(places)).max()
        name = ", ".join(f"{key}={value}" for key, value in settings.items()) or "defaults (rbf)"
        rows.append([name, duration(ours), duration(peer), times(peer / ours), f"{gap:.1e}"])
    header = ["1,024 points", "fastfit", "scikit-learn", "ratio", "largest difference"]
    record_table("svr-solver", header, rows)
