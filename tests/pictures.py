"""Rendered scenes whose circles are known exactly. Each function returns coverage, 0 to 1."""

import numpy as np
from rings import disc_coverage as disc
from scipy import ndimage

SHAPE = (160, 200)


def ring(shape, x, y, r, width):
    return disc(shape, x, y, r + width / 2) - disc(shape, x, y, r - width / 2)


def half_plane(shape, x, y, angle):
    rows, columns = np.indices(shape)
    return np.clip(0.5 - (columns - x) * np.cos(angle) - (rows - y) * np.sin(angle), 0, 1)


def polygon(shape, x, y, apothem, sides, angle):
    turns = angle + 2 * np.pi * np.arange(sides) / sides
    cuts = [half_plane(shape, x + apothem * np.cos(t), y + apothem * np.sin(t), t) for t in turns]
    return np.min(cuts, axis=0)


def ellipse(shape, x, y, r, ratio, angle):
    """`r` is the mean of the semi-axes."""
    rows, columns = np.indices(shape)
    place = (columns - x + 1j * (rows - y)) * np.exp(-1j * angle) * (1 + ratio) / (2 * r)
    return np.clip(0.5 + r * (1 - np.hypot(place.real, place.imag / ratio)), 0, 1)


def photograph(cover, rng=None, noise=0, blur=0, contrast=170):
    """Return the 8-bit image of a coverage."""
    grey = 40 + contrast * ndimage.gaussian_filter(np.asarray(cover, float), blur)
    if noise:
        grey += rng.normal(0, noise, grey.shape)
    return np.clip(np.rint(grey), 0, 255).astype(np.uint8)


def dotted(rows, columns, pitch=70, r=20):
    """Return an 8-bit image of this many discs."""
    return np.tile(
        photograph(disc((pitch, pitch), pitch / 2 - 0.7, pitch / 2 - 0.4, r)), (rows, columns)
    )


def textured(shape, rng):
    """Return an 8-bit image with detail at every scale, and a disc in each 200-pixel square."""
    grey = np.zeros(shape, np.float32)
    for step in (1, 3, 9, 27):
        coarse = rng.standard_normal((shape[0] // step + 1, shape[1] // step + 1), np.float32)
        grey += 14 * coarse.repeat(step, 0).repeat(step, 1)[: shape[0], : shape[1]]
    side = min(200, *shape)
    cover = disc((side, side), side / 2 - 0.7, side / 2 - 0.4, side / 4)
    cover = np.tile(cover, (shape[0] // side + 1, shape[1] // side + 1))[: shape[0], : shape[1]]
    grey = ndimage.uniform_filter(grey, 3) + 100
    return np.clip(grey + cover * (230 - grey), 0, 255).astype(np.uint8)


def oval(shape, x, y, a, b, angle):
    """Return an ellipse's coverage, from 16 x 16 samples in each pixel near its edge."""
    rows, columns = np.indices(shape)

    def level(columns, rows):
        place = (columns - x + 1j * (rows - y)) * np.exp(-1j * angle)
        return np.hypot(place.real / a, place.imag / b)

    cover = np.float64(level(columns, rows) < 1)
    rim = np.abs(level(columns, rows) - 1) < 0.75 / b
    offsets = (np.arange(16) - 7.5) / 16
    inside = level(columns[rim, None, None] + offsets, rows[rim, None, None] + offsets[:, None]) < 1
    cover[rim] = inside.mean(axis=(1, 2))
    return cover


def lumpy(shape, x, y, r, waves):
    """Return a disc whose radius gains height x cos(periods x angle + phase) for each wave."""
    rows, columns = np.indices(shape)
    angle = np.arctan2(rows - y, columns - x)
    reach = r + sum(height * np.cos(periods * angle + phase) for periods, height, phase in waves)
    return np.clip(reach + 0.5 - np.hypot(columns - x, rows - y), 0, 1)
