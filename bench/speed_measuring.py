"""Circles, errors in both axes, and polynomials."""

from functools import partial

import circle_fit
import clouds
import numpy as np
import odrpack
from races import Entry, sized

import fastfit as ff


def circles(method, peer, rng, n):
    points = clouds.circle_scene(rng, n, noise=0.3)[0]
    return {
        "fastfit": Entry(lambda: ff.fit_circle(points, method=method), clouds.parameters),
        peer.__name__: Entry(lambda: peer(points), lambda found: found[:3]),
    }


def york(rng, n):
    sigma_x, sigma_y = rng.uniform(0.2, 2, (2, n))
    x, y = clouds.noisy_line(rng, n, noise=sigma_y)
    x += rng.normal(0, sigma_x)
    options = {
        "weight_x": sigma_x**-2,
        "weight_y": sigma_y**-2,
        "jac_beta": lambda x, _: np.array([x, np.ones_like(x)]),
        "jac_x": lambda x, beta: np.full_like(x, beta[0]),
    }
    start = np.polyfit(x, y, 1)
    return {
        "fastfit": Entry(
            lambda: ff.fit_line(x, y, sigma_x=sigma_x, sigma_y=sigma_y), lambda line: line.slope
        ),
        "odrpack": Entry(
            lambda: odrpack.odr_fit(lambda x, b: b[0] * x + b[1], x, y, start, **options),
            lambda found: found.beta[0],
        ),
    }


def polynomials(degree, rng, n):
    x = rng.uniform(-1, 3, n)
    y = np.cos(x) + rng.normal(0, 0.1, n)
    return {
        "fastfit": Entry(lambda: ff.fit_polynomial(x, y, degree).coefficients, np.flip),
        "np.polyfit": Entry(lambda: np.polyfit(x, y, degree), np.asarray),
    }


RACES = [
    *sized(
        "measuring",
        "fit_circle, hyper",
        partial(circles, "hyper", circle_fit.hyperLSQ),
        {n: {"hyperLSQ": ratio} for n, ratio in ((20, 40), (1000, 20), (10**5, 4))},
        1e-3,  # its radius differs from the published one at second order in the noise
    ),
    *sized(
        "measuring",
        "fit_circle, geometric",
        partial(circles, "geometric", circle_fit.standardLSQ),
        {n: {"standardLSQ": ratio} for n, ratio in ((20, 40), (1000, 20), (10**5, 12))},
        1e-6,
    ),
    *sized("measuring", "fit_line, York", york, {n: {"odrpack": 20} for n in (1000, 10**5)}, 1e-5),
]
for degree in (2, 3, 4, 5):
    goals = {n: {"np.polyfit": 5} for n in (1000, 10**5)}
    RACES += sized(
        "measuring", f"fit_polynomial, degree {degree}", partial(polynomials, degree), goals
    )
