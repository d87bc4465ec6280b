"""What must not change an answer, beyond what each function's own tests cover."""

import os
import pickle
import subprocess
import sys
from functools import partial

import clouds
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import fastfit as ff

LINES = {"orthogonal": ff.fit_line, "ols": partial(ff.fit_line, method="ols")}
CIRCLES = {
    method: partial(ff.fit_circle, method=method)
    for method in ("geometric", "hyper", "taubin", "pratt", "kasa")
}
WEIGHTED = LINES | CIRCLES | {"fixed radius": partial(ff.fit_circle, radius=30)}
PLAIN = WEIGHTED | {"Deming": partial(ff.fit_line, sigma_x=2, sigma_y=1), "trim": ff.trim_line}
RANDOM = {
    "robust line": partial(ff.fit_line, robust=True),
    "robust circle": partial(ff.fit_circle, robust=True),
    "vote": ff.vote_circle,
}
seeds, counts = st.integers(0, 2**32), st.sampled_from([8, 33, 1100])


def points_for(name, seed, n, share=0.0):
    rng = np.random.default_rng(seed)
    if name in CIRCLES or name in ("fixed radius", "robust circle", "vote"):
        return clouds.circle_scene(rng, n, share, degrees=250)[0]
    return clouds.line_scene(rng, n, share, steepest=60)[0]


@pytest.mark.parametrize("name", PLAIN)
@given(seeds, counts)
def test_order_does_not_matter(name, seed, n):
    points = points_for(name, seed, n)
    first, second = PLAIN[name](points), PLAIN[name](np.random.default_rng(0).permutation(points))
    assert second.residuals(points) == approx(first.residuals(points), abs=1e-9)
    size = np.abs(first.covariance).max()  # an entry near zero has the error of the largest
    assert second.covariance == approx(first.covariance, rel=1e-5, abs=1e-7 * size)


@pytest.mark.parametrize("name", WEIGHTED)
@given(seeds, counts)
def test_integer_weights_are_repeated_points(name, seed, n):
    points = points_for(name, seed, n)
    weights = np.append([1, 2, 3, 1, 2], np.random.default_rng(seed).integers(0, 4, n - 5))
    weighted = WEIGHTED[name](points, weights=weights)
    repeated = WEIGHTED[name](np.repeat(points, weights, axis=0))
    assert weighted.residuals(points) == approx(repeated.residuals(points), abs=1e-8)
    assert (weighted.rms, weighted.chi2) == approx((repeated.rms, repeated.chi2), rel=1e-8)


@given(seeds, counts)
def test_integer_weights_of_a_polynomial(seed, n):
    x, y = points_for("ols", seed, n).T
    weights = np.random.default_rng(seed).integers(1, 4, n)
    repeated = ff.fit_polynomial(np.repeat(x, weights), np.repeat(y, weights), 3)
    assert ff.fit_polynomial(x, y, 3, weights=weights).predict(x) == approx(repeated.predict(x))


@pytest.mark.parametrize("name", RANDOM)
@given(seeds, st.integers(-400, 400))
def test_a_power_of_two_scales_a_robust_fit(name, seed, exponent):
    points = points_for(name, seed, 120, 0.3)
    fit, scaled = RANDOM[name](points), RANDOM[name](np.ldexp(points, exponent))
    assert np.array_equal(scaled.inliers, fit.inliers)
    assert np.ldexp(scaled.threshold, -exponent) == approx(fit.threshold, rel=1e-6)


@pytest.mark.parametrize("name", RANDOM)
def test_moving_the_points_moves_a_robust_fit(name):
    """The search may take another path, so a point on the band's very edge can change sides."""
    for seed in range(40):
        rng = np.random.default_rng(seed)
        points = points_for(name, seed, 120, 0.3)
        turn = np.exp(2j * np.pi * rng.random())
        moved = (points @ [1, 1j] * turn * 7.3 + 1e6).view(float).reshape(-1, 2)
        before = RANDOM[name](points)
        after = RANDOM[name](rng.permutation(moved))
        near = before.inliers
        assert np.abs(after.residuals(moved[near])) / 7.3 == approx(
            np.abs(before.residuals(points[near])), abs=0.3
        )


def test_the_kernel_sets_agree(tmp_path):
    jobs = {name: (fit, points_for(name, 0, 3001)) for name, fit in PLAIN.items()}
    jobs |= {name: (fit, points_for(name, 0, 3001, 0.4)) for name, fit in RANDOM.items()}
    jobs["York"] = partial(ff.fit_line, sigma_x=np.linspace(1, 3, 3001), sigma_y=1), jobs["ols"][1]
    code = (
        "import pickle, sys; jobs = pickle.load(sys.stdin.buffer);"
        "pickle.dump({name: fit(p) for name, (fit, p) in jobs.items()}, sys.stdout.buffer)"
    )
    other = "" if os.environ.get("FASTFIT_KERNELS") == "baseline" else "baseline"
    done = subprocess.run(
        [sys.executable, "-c", code],
        input=pickle.dumps(jobs),
        capture_output=True,
        check=True,
        cwd=tmp_path,
        env=os.environ | {"FASTFIT_KERNELS": other},
    )
    for name, theirs in pickle.loads(done.stdout).items():
        fit, points = jobs[name]
        assert theirs.residuals(points) == approx(fit(points).residuals(points), abs=1e-10), name
