"""Inspect a flange in a picture: its bore, concentricity, a flat's angle, a slot and a chip.

Give a file name, such as part.png, to save a picture of the calipers too.
"""

import sys

import numpy as np

import fastfit as ff

MM = 0.05  # a pixel


def photograph():
    """Draw the part, backlit, a little off the place where the drawing has it."""
    y, x = np.indices((480, 640))
    tilt = np.radians(1.5)
    depths = [  # how far inside the metal each pixel is, by each feature
        200 - np.hypot(x - 321.3, y - 238.6),  # the rim
        np.hypot(x - 322.1, y - 238.0) - 70,  # the bore
        170 + (x - 321.3) * np.sin(tilt) - (y - 238.6) * np.cos(tilt),  # a flat, at the bottom
        np.maximum(abs(y - 238.6) - 8.1, 440 - x),  # a slot, on the right
        np.hypot(x - 174.2, y - 91.5) - 14,  # a chip
    ]
    metal = 0.5 + np.tanh(np.min(depths, axis=0)) / 2
    return (210 - 160 * metal + np.random.default_rng(0).normal(0, 3, x.shape)).astype(np.uint8)


image = photograph()

# Find the bore, and place the other calipers from it.
(found,) = ff.detect_circles(image, radius=(60, 80), polarity="light")
bore = ff.measure_circle(image, found)
origin = bore.center
rim = ff.measure_circle(image, origin, 200, search=10, polarity="dark", arc=np.radians([125, 355]))
flat = ff.measure_line(image, origin + np.array([-90, 170]), origin + np.array([90, 170]))
slot = ff.measure_width(image, origin + np.array([125, 0]), origin + np.array([190, 0]))

size = bore.scaled(MM)
roundness = ff.fit_circle(size.edge_points[size.inliers], method="zone").form_error
print(f"bore           {2 * size.radius:.4f} +- {2 * size.radius_stderr:.4f} mm, drawn as 7")
print(f"roundness      {roundness:.4f} mm, all of it noise")
print(f"concentricity  {MM * np.hypot(*(bore.center - rim.center)):.4f} mm off, drawn as 0.05")
print(f"flat to slot   {np.degrees(slot.edges[0].angle_to(flat)):.2f} degrees, drawn as 1.5")
print(f"slot           {slot.scaled(MM).width:.4f} mm, drawn as 0.81")

depths = -rim.residuals(rim.edge_points)
deepest = np.nanargmax(depths)
x, y = rim.edge_points[deepest] - rim.center
bearing = np.degrees(np.arctan2(y, x))
print(
    f"chip           {MM * depths[deepest]:.2f} mm deep at {bearing:.0f} degrees,"
    f" under {np.count_nonzero(~rim.inliers)} calipers; drawn as 0.30 at -135"
)

if len(sys.argv) > 1:
    ax = ff.plot(bore, image=image)
    for result in (flat, slot, rim):
        ff.plot(result, ax=ax)
    ax.figure.savefig(sys.argv[1], dpi=200)
