"""Find one circle by support vector regression and three-point voting."""

import sys
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from fastfit._core.image.svr import machine, search
from fastfit._types import Floats, Seed
from fastfit.shapes import Circles

KERNELS = ("rbf", "linear", "poly", "sigmoid")
PARAMETERS = ("kernel", "C", "sigma", "epsilon", "seed")
# The published method tunes until its error is under this many pixels.
GOAL = 1.0
# Pairs whose errors differ by less than this many pixels are equally good.
TIE = 0.02


class SVRCircleDetector:
    """Find the one clearest circle in an image: a disc's edge, or a ring's centre line.

    It labels a 32 x 32 grid, fits an epsilon-SVR to the labels, votes on circles through its zero
    level, and refines the winner at full resolution. It needs no training; `fit` only tunes it.

    Parameters
    ----------
    kernel : {"rbf", "linear", "poly", "sigmoid"}
        Only RBF can follow a ring. "poly" is of degree 2, and can follow a large disc.
    C : float
        The bound on each cell's weight, up to 1,000.
    sigma : float
        The RBF kernel's width in grid cells, up to 12.
    epsilon : float
        The half-width of the band in which errors are free. The labels run from -1 to 1.
    seed : int or numpy.random.Generator

    Attributes
    ----------
    C_, sigma_ : float
        The pair that `fit` chose, which `detect` then uses.
    cv_results_ : dict of arrays
        A row for each pair tried: "C", "sigma", its mean "error", and the share of the images
        that it got "within_1px".
    cv_error_ : float
        The mean error, each image taking the pair that the other folds chose.
    goal_met_ : bool
        Whether `cv_error_` is under 1 pixel.

    Examples
    --------
    >>> import numpy as np, fastfit as ff
    >>> y, x = np.indices((120, 150))
    >>> ring = np.abs(np.hypot(x - 70, y - 55) - 40) < 3
    >>> speckled = ring ^ (np.random.default_rng(0).random(ring.shape) < 0.15)
    >>> np.asarray(ff.SVRCircleDetector().detect(speckled)).round().tolist()
    [[70.0, 55.0, 40.0]]
    """

    C_: float
    sigma_: float
    cv_results_: dict[str, Floats]
    cv_error_: float
    goal_met_: bool

    def __init__(
        self,
        kernel: Literal["rbf", "linear", "poly", "sigmoid"] = "rbf",
        C: float = 1.0,
        sigma: float = 0.7,
        epsilon: float = 0.2,
        seed: Seed = 0,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.sigma = sigma
        self.epsilon = epsilon
        self.seed = seed

    def detect(self, image: ArrayLike) -> Circles:
        """Return the image's clearest circle, or an empty result if none stands out from chance.

        The image is as for `detect_circles`.
        """
        return self._detect(image, *self._pair())

    def regress(self, labels: ArrayLike) -> Floats:
        """Fit the SVR to a 2-D array of labels, and return its prediction at each cell.

        The features are a cell's column and row. For RBF, gamma is 1 / (2 sigma^2). The other
        kernels take them centred and scaled to run from -1 to 1 along the longer side: with
        p the product of two such places, they are p, (1 + p)^2 and tanh(p / 10).
        """
        return machine.regress_grid(labels, self._kernel(), *self._pair(), self.epsilon)

    def fit(
        self,
        images: Iterable[ArrayLike],
        circles: ArrayLike,
        *,
        Cs: Sequence[float] = (0.3, 1.0, 3.0),
        sigmas: Sequence[float] = (0.5, 0.7, 1.0, 1.4),
        folds: int = 5,
        verbose: bool = False,
    ) -> Self:
        """Choose C and sigma by cross-validation on images with known circles.

        An image's error is the larger of the centre's and the radius's, and at most the true
        radius, which a miss also counts as. Of equal pairs, the nearest to `C` and `sigma` wins.

        Parameters
        ----------
        images : iterable of array_like
            Two or more, of any sizes.
        circles : array_like
            Each image's (x, y, r).
        Cs, sigmas : sequence of float
            Every pair of these is tried.
        folds : int
            With fewer images than this, each image is a fold.
        verbose : bool
            Print each pair's error to standard error as it is found.
        """
        pictures = list(images)
        truths = _checked_circles(circles, len(pictures))
        if not isinstance(folds, int | np.integer) or folds < 2:
            raise ValueError(f"folds must be an integer of at least 2, not {folds!r}")
        pairs = np.array(list(product(Cs, sigmas)), dtype=float)
        if not len(pairs):
            raise ValueError("Cs and sigmas must each hold at least one value")
        errors = np.empty((len(pairs), len(pictures)))
        for row, (C, sigma) in enumerate(pairs):
            for column, (picture, truth) in enumerate(zip(pictures, truths, strict=True)):
                errors[row, column] = _error(self._detect(picture, C, sigma), truth)
            if verbose:
                progress = f"[{row + 1}/{len(pairs)}] C={C:g} sigma={sigma:g}"
                print(f"{progress}: {errors[row].mean():.3f} px", file=sys.stderr)
        remoteness = np.abs(np.log(pairs / (self.C, self.sigma))).sum(axis=1)

        def best_pair(chosen: Any) -> np.intp:
            means = errors[:, chosen].mean(axis=1)
            return np.argmin(np.where(means <= means.min() + TIE, remoteness, np.inf))

        fold_of = np.arange(len(pictures)) % folds
        held_out = [errors[best_pair(fold_of != k), fold_of == k] for k in np.unique(fold_of)]
        self.C_, self.sigma_ = map(float, pairs[best_pair(slice(None))])
        self.cv_error_ = float(np.concatenate(held_out).mean())
        self.goal_met_ = self.cv_error_ < GOAL
        self.cv_results_ = {
            "C": pairs[:, 0],
            "sigma": pairs[:, 1],
            "error": errors.mean(axis=1),
            "within_1px": (errors < GOAL).mean(axis=1),
        }
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments, as scikit-learn's `clone` needs."""
        return {name: getattr(self, name) for name in PARAMETERS}

    def set_params(self, **parameters: Any) -> Self:
        """Change the constructor's arguments, and forget what `fit` chose."""
        if unknown := sorted(parameters.keys() - PARAMETERS):
            raise ValueError(f"the parameters are {PARAMETERS}, not {unknown}")
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        vars(self).update(parameters)
        return self

    def __sklearn_tags__(self) -> Any:
        """Describe the estimator to scikit-learn, which alone calls this."""
        from sklearn.utils import InputTags, Tags, TargetTags

        images = InputTags(two_d_array=False, three_d_array=True)
        return Tags(None, TargetTags(required=True), requires_fit=False, input_tags=images)

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({settings})"

    def _pair(self) -> tuple[float, float]:
        return getattr(self, "C_", self.C), getattr(self, "sigma_", self.sigma)

    def _kernel(self) -> str:
        if self.kernel not in KERNELS:
            raise ValueError(f"kernel must be one of {KERNELS}, not {self.kernel!r}")
        return self.kernel

    def _detect(self, image: ArrayLike, C: float, sigma: float) -> Circles:
        fits, fields = search.detect_circle(
            Circles._descriptor, image, self._kernel(), C, sigma, self.epsilon, self.seed
        )
        return Circles._of_fits(fits, "svr", fields)


def _checked_circles(circles: ArrayLike, count: int) -> Floats:
    if count < 2:
        raise ValueError(f"cross-validation needs at least 2 images, not {count}")
    truths = np.asarray(circles, dtype=float)
    if truths.shape not in ((count, 3), (count, 1, 3)):
        raise ValueError(
            f"circles must hold one (x, y, r) for each of the {count} images, "
            f"not have shape {truths.shape}"
        )
    if not (np.isfinite(truths).all() and (truths[..., 2] > 0).all()):
        raise ValueError("circles must be finite, with positive radii")
    return truths.reshape(count, 3)


def _error(found: Circles, truth: Floats) -> float:
    errors = [max(np.hypot(dx, dy), abs(dr)) for dx, dy, dr in np.asarray(found) - truth]
    return float(min([truth[2], *errors]))
