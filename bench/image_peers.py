"""Other detectors, each in its fastest form, and the baselines of the SVR paper's comparison."""

from functools import cache

import cv2
import numpy as np
from skimage.feature import canny
from skimage.transform import hough_circle

# The baselines are told the range of radii in rings.py, which fastfit is not.
RADII = np.arange(20, 91)


def as_bytes(image):
    """Convert as a user of OpenCV must, by its fastest calls."""
    if image.dtype != np.uint8:
        image = cv2.convertScaleAbs(image, alpha=255 / (65535 if image.dtype == np.uint16 else 1))
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image


def edge_drawing_ellipses(image):
    """OpenCV's EDCircles at its defaults. A row of its own holds a radius or two semi-axes."""
    detector = cv2.ximgproc.createEdgeDrawing()
    detector.detectEdges(as_bytes(image))
    rows = detector.detectEllipses()
    rows = np.reshape([] if rows is None else rows, (-1, 6))
    return np.column_stack([rows[:, :2], rows[:, 2:3] + rows[:, 3:5], np.radians(rows[:, 5])])


def edge_drawing(image):
    """Ellipses of axis ratio 0.8 and up count as circles."""
    rows = edge_drawing_ellipses(image)
    axes = rows[:, 2:4]
    return np.column_stack([rows[:, :2], axes.mean(axis=1)])[axes.min(1) >= 0.8 * axes.max(1)]


def hough_alt(image):
    """OpenCV's HOUGH_GRADIENT_ALT at the settings that its manual suggests."""
    smooth = cv2.GaussianBlur(as_bytes(image), (7, 7), 1.5)
    rows = cv2.HoughCircles(smooth, cv2.HOUGH_GRADIENT_ALT, 1.5, 10, param1=300, param2=0.9)
    return np.reshape([] if rows is None else rows, (-1, 3))


def smoothed(image, sigma):
    """Blur, and stretch the contrast so that one set of thresholds suits every family."""
    smooth = cv2.GaussianBlur(np.float32(image), (0, 0), sigma)
    return cv2.normalize(smooth, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def edges(image, sigma):
    return cv2.Canny(smoothed(image, sigma), 150 / sigma, 300 / sigma, L2gradient=True)


def hough_circles(image, sigma):
    return cv2.HoughCircles(
        smoothed(image, sigma),
        cv2.HOUGH_GRADIENT,
        1,
        max(image.shape),
        param1=300 / sigma,
        param2=10,
        minRadius=RADII[0],
        maxRadius=RADII[-1],
    )


def skimage_hough(image, sigma):
    """The one peak is found by argmax, which is much faster than hough_circle_peaks."""
    votes = hough_circle(canny(smoothed(image, sigma), 0, 150 / sigma, 300 / sigma), RADII)
    index, y, x = np.unravel_index(votes.argmax(), votes.shape)
    return x, y, RADII[index]


@cache
def template(r):
    ring = cv2.circle(np.zeros((2 * r + 5, 2 * r + 5), np.uint8), (r + 2, r + 2), r, 255, 2)
    return np.float32(ring / ring.sum())


def template_matching(image, sigma):
    """Correlate the edges with a ring of each radius."""
    found = np.float32(edges(image, sigma))
    best = -1, None
    for r in RADII.tolist():
        _, peak, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(found, template(r), cv2.TM_CCORR))
        if peak > best[0]:
            best = peak, (x + r + 2, y + r + 2, r)
    return best[1]


def randomized_hough(image, sigma, triples=20_000):
    """Tally the circles through random triples of edge points in bins two pixels wide."""
    rows, columns = np.nonzero(edges(image, sigma))
    if len(rows) < 3:
        return None
    a, b, c = np.random.default_rng(0).choice(columns + 1j * rows, (3, triples))
    with np.errstate(all="ignore"):
        ratio = (c - a) / (b - a)
        centre = a + (b - a) * (ratio - abs(ratio) ** 2) / (2j * ratio.imag)
        circles = np.column_stack([centre.real, centre.imag, abs(centre - a)])
    circles = circles[(circles[:, 2] > RADII[0] - 6) & (circles[:, 2] < RADII[-1] + 6)]
    if not len(circles):
        return None
    keys = (circles // 2) @ [1e8, 1e4, 1]
    bins, counts = np.unique(keys, return_counts=True)
    peak = circles[keys == bins[counts.argmax()]].mean(axis=0)
    return circles[np.abs(circles - peak).max(axis=1) < 1.5].mean(axis=0)


def roundness(image, sigma):
    """Take the thresholded contour of a likely size whose 4 pi area / perimeter^2 is greatest."""
    binary = cv2.threshold(smoothed(image, sigma), 0, 255, cv2.THRESH_OTSU)[1]
    best = 0, None
    for contour in cv2.findContours(binary, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        moments = cv2.moments(contour)
        area = moments["m00"]
        r = np.sqrt(area / np.pi)
        if RADII[0] - 6 < r < RADII[-1] + 6:
            value = 4 * np.pi * area / cv2.arcLength(contour, True) ** 2
            if value > best[0]:
                best = value, (moments["m10"] / area, moments["m01"] / area, r)
    return best[1]


BASELINES = {
    "template matching": template_matching,
    "randomized Hough": randomized_hough,
    "roundness": roundness,
    "HoughCircles": hough_circles,
    "scikit-image Canny + hough_circle": skimage_hough,
}
