"""What the outlines in space share. Each shape is a few polylines, with a NaN between them."""

import numpy as np

from fastfit._core.shapes.outline import Floats, steps


def frames(directions: Floats) -> tuple[Floats, Floats, Floats]:
    """Return two unit vectors across each direction, and the direction, each (shapes, 1, 3)."""
    along = directions.reshape(-1, 3)
    first = np.cross(along, np.eye(3)[np.abs(along).argmin(axis=1)])
    first /= np.linalg.norm(first, axis=1, keepdims=True)
    return first[:, None], np.cross(along, first)[:, None], along[:, None]


def ring(center: Floats, radius: Floats, first: Floats, second: Floats) -> Floats:
    """Return the circles in the planes of these unit vectors."""
    turn = np.pi * steps(len(center))[:, None]
    return center + np.reshape(radius, (-1, 1, 1)) * (np.cos(turn) * first + np.sin(turn) * second)


def reach(point: Floats, along: Floats, low: Floats, high: Floats, bare: Floats | float) -> Floats:
    """Return the steps, (shapes, 2, 3), from each point to the ends of its box along a vector.

    A shape with no points reaches `bare` each way.
    """
    middle = np.sum(((low + high)[:, None] / 2 - point) * along, axis=-1, keepdims=True)
    half = np.sum((high - low)[:, None] / 2 * np.abs(along), axis=-1, keepdims=True)
    half = np.where(np.isnan(half), bare, half)
    ends: Floats = (np.nan_to_num(middle) + half * np.array([[-1], [1]])) * along
    return ends


def joined(*wires: Floats) -> Floats:
    gap = np.full((len(wires[0]), 1, 3), np.nan)
    return np.concatenate([part for wire in wires for part in (gap, wire)][1:], axis=1)
