"""What the shapes' outlines share.

Each shape's folder has an `outline(shapes, low, high, view)` that returns (shapes, vertices,
coordinates). `low` and `high` are the corners of the box around each shape's points, or NaN, and
`view` is the box of the whole plot, or None.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# A shape runs on past its points by this share of their extent.
OVERHANG = 0.03
# A curve's vertices, and fewer where there are so many curves that none is seen closely.
VERTICES, FEW_VERTICES, MANY_CURVES = 361, 25, 2000


def steps(curves: int) -> Floats:
    """Return each vertex's place along a curve, from -1 to 1."""
    return np.linspace(-1, 1, VERTICES if curves < MANY_CURVES else FEW_VERTICES)
