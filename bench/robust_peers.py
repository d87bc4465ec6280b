"""The peers' robust fits, each as a function that returns the shape's parameters."""

import circle_detection
import cv2
import numpy as np
from skimage.measure import CircleModel, EllipseModel, LineModelND, ransac
from sklearn.linear_model import RANSACRegressor

MOST_TRIALS = 1000
SKIMAGE = {"stop_probability": 0.999, "max_trials": MOST_TRIALS, "rng": 0}


def slope_and_intercept(point, direction):
    slope = direction[1] / direction[0]
    return slope, point[1] - slope * point[0]


def skimage_line(points, threshold):
    line = ransac(points, LineModelND, 2, threshold, **SKIMAGE)[0]
    return slope_and_intercept(line.origin, line.direction)


def sklearn_line(points, threshold=None):
    search = RANSACRegressor(residual_threshold=threshold, random_state=0)
    line = search.fit(points[:, :1], points[:, 1]).estimator_
    return line.coef_[0], line.intercept_


def huber_line(points):
    line = cv2.fitLine(points, cv2.DIST_HUBER, 0, 0.01, 0.01).ravel()
    return slope_and_intercept(line[2:], line[:2])


def skimage_circle(points, threshold):
    circle = ransac(points, CircleModel, 3, threshold, **SKIMAGE)[0]
    return *circle.center, circle.radius


def skimage_ellipse(points, threshold):
    return sorted(ransac(points, EllipseModel, 5, threshold, **SKIMAGE)[0].axis_lengths)[::-1]


def detected_circle(points, threshold, iterations=MOST_TRIALS):
    detector = circle_detection.Ransac(threshold, iterations=iterations, min_fitting_score=1)
    detector.detect(points, seed=0)
    if not len(detector.circles):
        return np.full(3, np.nan)
    return detector.circles[detector.fitting_scores.argmax()]


def detected_circles(points, threshold, iterations, least_score):
    """Its own suppression would drop circles that overlap, so only repeats are removed."""
    detector = circle_detection.Ransac(
        threshold, iterations=iterations, min_fitting_score=least_score
    )
    detector.detect(points, seed=0)
    detector.filter(deduplication_precision=0, non_maximum_suppression=False)
    return detector.circles
