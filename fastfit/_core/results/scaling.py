"""Change the unit of a result, through the columns that it stores."""

import math
from functools import cache
from numbers import Real
from typing import Any

import numpy as np

from fastfit._core.shapes.columns import FIT

# The members of any shape's model that are lengths. The others make up a direction.
MODEL_LENGTHS = ("x", "y", "z", "level", "minor")
# A covariance's parameters are lengths, unless their names begin with one of these.
ANGLES = ("angle", "tilt")
# Sums of weighted squares of lengths.
SQUARES = {"squares": 2, "variance": 2}


def checked_factor(factor: float) -> float:
    """Return the factor as a float, if it is one that changes a unit."""
    if not isinstance(factor, Real):
        raise TypeError(f"factor must be one plain number, not {factor!r}")
    if not 0 < factor < math.inf:
        raise ValueError(f"factor must be positive and finite, not {factor!r}")
    return float(factor)


@cache
def _dimensions(kind: Any) -> tuple[list[str], dict[str, int]]:
    """Return the columns in the user's unit, and the power of length in each statistic.

    A covariance is stored over the variance, so each angle in an entry takes off one power. A
    result's class lists any further lengths in `_lengths`, and statistics in `_powers`.
    """
    offsets = {FIT[[name]].fields[name][1] for name in MODEL_LENGTHS}  # type: ignore[index]
    columns = kind._descriptor.record.fields
    lengths = [name for name, (_, offset) in columns.items() if offset in offsets]
    pairs = {name: name.split("_by_") for name in columns if "_by_" in name}
    powers = {name: -sum(part.startswith(ANGLES) for part in pair) for name, pair in pairs.items()}
    lengths += getattr(kind, "_lengths", ())
    return lengths, SQUARES | powers | getattr(kind, "_powers", {})


def scaled_columns(
    kind: Any, columns: dict[str, Any], factor: float, has_sigmas: bool
) -> dict[str, Any]:
    """Return the columns of one result or many, as if the points and sigmas had been scaled.

    Statistics have a unit of their own, a power of two. It takes the factor's exponent, so that
    no square overflows.
    """
    lengths, powers = _dimensions(kind)
    half, exponent = math.frexp(factor)
    mantissa, exponent = 2 * half, exponent - 1
    shifts = {"scale_x": exponent, "scale_y": exponent}
    factors = {name: mantissa**power for name, power in powers.items()}
    if has_sigmas:  # weights fall as squares rise, and a threshold is in sigmas
        factors |= {name: 1 for name, power in powers.items() if power == 2}
        factors["weight"], shifts["scale_weight"] = mantissa**-2, -2 * exponent
    else:
        factors["threshold"] = factor
    factors |= dict.fromkeys(lengths, factor)
    with np.errstate(over="ignore"):
        scaled = {name: columns[name] * by for name, by in factors.items() if name in columns}
    if np.isinf([scaled[name] for name in lengths if name in scaled]).any():
        raise ValueError(f"a factor of {factor!r} takes the result outside the range of float64")
    return columns | scaled | {name: columns[name] + by for name, by in shifts.items()}


def scaled_extras(kind: Any, extras: dict[str, Any], factor: float) -> dict[str, Any]:
    """Multiply the extras that are lengths or points, and keep the rest."""
    scaled = dict(extras)
    for name, value in extras.items():
        if getattr(getattr(kind, name, None), "is_length", False):
            scaled[name] = value * factor
            if isinstance(scaled[name], np.ndarray):
                scaled[name].flags.writeable = False
    return scaled
