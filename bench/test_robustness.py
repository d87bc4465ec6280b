"""How often the shape is found, and how closely, beside the peers."""

import csv

import clouds
import matplotlib.pyplot as plt
import numpy as np
import real_pairs
import report
import robust_peers as peers

import fastfit as ff

NOISE = 0.5
THRESHOLD = 3 * NOISE
SHARES = [0.1, 0.3, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9]
TRIALS = 50


def fastfit_line(points):
    line = ff.fit_line(points, robust=True)
    return line.slope, line.intercept


LINE_FITS = {
    "fastfit, no threshold": fastfit_line,
    "skimage ransac, told the threshold": lambda points: peers.skimage_line(points, THRESHOLD),
    "RANSACRegressor, default": peers.sklearn_line,
    "cv2.fitLine, Huber": lambda points: peers.huber_line(points.astype(np.float32)),
}
CIRCLE_FITS = {
    "fastfit, no threshold": lambda points: clouds.parameters(ff.fit_circle(points, robust=True)),
    "skimage ransac, told the threshold": lambda points: peers.skimage_circle(points, THRESHOLD),
    "circle-detection, told the threshold": lambda points: peers.detected_circle(points, THRESHOLD),
}


def line_is_found(fit, rng, share):
    points, _, ends = clouds.line_scene(rng, 200, share, NOISE, steepest=45)
    slope, intercept = fit(points)
    return np.abs(slope * ends[:, 0] + intercept - ends[:, 1]).max() < THRESHOLD


def circle_is_found(fit, rng, share):
    points, _, truth = clouds.circle_scene(rng, 200, share, NOISE)
    return np.abs(np.subtract(fit(points), truth)).max() < THRESHOLD


def test_success_against_outlier_share():
    figure, axes = plt.subplots(1, 2, figsize=(10, 3.8), sharey=True, layout="constrained")
    jobs = [("line", LINE_FITS, line_is_found), ("circle", CIRCLE_FITS, circle_is_found)]
    for ax, (title, fits, is_found) in zip(axes, jobs, strict=True):
        for name, fit in fits.items():
            rng = np.random.default_rng(0)
            rates = [np.mean([is_found(fit, rng, s) for _ in range(TRIALS)]) for s in SHARES]
            assert rates[0] > 0.5, name  # else the peer was misused
            ax.plot(SHARES, rates, "o-", label=name, zorder=3 if "fastfit" in name else 2)
        ax.set(title=title, xlabel="share of outliers among 200 points")
        ax.legend(fontsize=8)
        ax.grid(alpha=0.3)
    axes[0].set_ylabel("share of trials in which it is found")
    report.save_chart(figure, "robustness")


def errors_of(kind, rng, share, noise):
    """Return the distances from the true shape of a robust fit and of one on the true inliers."""
    if kind == "line":
        points, good, ends = clouds.line_scene(rng, 200, share, noise)
        fit, exact = ff.fit_line, np.linspace(*ends, 9)
    else:
        points, good, circle = clouds.circle_scene(rng, 200, share, noise)
        fit, exact = ff.fit_circle, clouds.arc(*circle, np.arange(12) * 30)
    fits = fit(points, robust=True), fit(points[good])
    return [np.sqrt(np.mean(shape.residuals(exact) ** 2)) for shape in fits]


def test_error_against_the_true_inliers(record_table):
    rows = []
    for kind in ("line", "circle"):
        for noise in (0.2, 0.5, 1):
            row = [kind, noise]
            for share in (0.5, 0.7, 0.8):
                rng = np.random.default_rng(1)
                ours, best = np.transpose([errors_of(kind, rng, share, noise) for _ in range(1000)])
                assert np.median(best) < noise
                row.append(
                    f"{np.mean(ours < 1.5 * noise):.1%}, {np.median(ours) / np.median(best):.2f}x"
                )
            rows.append(row)
    record_table("efficiency", ["shape", "noise", "50% outliers", "70%", "80%"], rows)


def test_real_pairs(data, record_table):
    scores = real_pairs.score(np.load(data / "points/pairs/pairs.npz"))
    assert scores["fastfit"]["error"] < 1.06
    rows = [
        [name, f"{figures['error']:.3f}", *(f"{share:.1%}" for share in [*figures.values()][1:])]
        for name, figures in scores.items()
    ]
    record_table("real-pairs", ["fit", *scores["fastfit"]], rows)


def test_real_stems(data, record_table):
    slices = np.load(data / "points/stem_slices/slices.npz")
    with (data / "points/stem_slices/labels.csv").open() as file:
        labels = {row["slice"]: [float(row[k]) for k in "xyr"] for row in csv.DictReader(file)}
    fits = {
        "fastfit, no threshold": CIRCLE_FITS["fastfit, no threshold"],
        "skimage ransac, told 2 cm": lambda points: peers.skimage_circle(points, 0.02),
        "circle-detection, told 2 cm": lambda points: peers.detected_circle(points, 0.02),
    }
    rates = {}
    for name, fit in fits.items():
        right = []
        for key, truth in labels.items():
            dx, dy, dr = np.subtract(fit(np.asfortranarray(slices[key][:, :2], float)), truth)
            right.append(max(np.hypot(dx, dy), abs(dr)) < 0.3 * truth[2])
        rates[name] = np.mean(right)
    assert rates["fastfit, no threshold"] >= 0.9
    record_table("real-stems", ["fit", "right"], [[k, f"{v:.1%}"] for k, v in rates.items()])
