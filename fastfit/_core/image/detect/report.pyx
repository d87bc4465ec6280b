"""Hold what a detector is asked for and what it has found, and hand the result to Python."""

import numpy as np

from fastfit._core.shapes.columns import FIT

cimport numpy as cnp
from libc.math cimport isfinite, log

from fastfit._core.base.arguments cimport choose_radius, real_number
from fastfit._core.base.lists cimport release
from fastfit._core.base.types cimport Fit, Options, default_options
from fastfit._core.image.detect.company cimport MOST_CREDIT
from fastfit._core.image.detect.rivals cimport sort_by_score
from fastfit._core.image.detect.sifting cimport sift_and_measure
from fastfit._core.image.measure.findings cimport Finding, coverage
from fastfit._core.image.measure.outlines cimport ROUND, axis_ratio
from fastfit._core.shapes.descriptor cimport Descriptor

cnp.import_array()

# Photographs are full of bends and blobs that noise would never make, so this is well above 0.
cdef double LEAST_SCORE = 9
# A range of radii spares tests, and says that such shapes are expected. So a score gains this
# times the logarithm of the factor by which it narrows the search.
cdef double NARROWING = 1.5
# Unless asked for: anything smaller is as round as the smoothing makes it.
cdef double SMALLEST_RADIUS = 2.5
# One radius stands for those within this many pixels or this share of it, whichever is more.
cdef double NEAR_PIXELS = 1
cdef double NEAR_SHARE = 0.05
# The flattest ellipse that counts as a circle in perspective: seen in part, and all round.
cdef double FLATTEST_IN_PART = 0.65
cdef double FLATTEST_WHOLE = 0.55

cdef dict SIGNS = {"any": 0, "dark": -1, "light": 1}
cdef object SIDES = np.array(["none", "outer", "inner", "middle"])  # in the order of Side


cdef class Report:
    def __init__(
        self, Descriptor descriptor, pixels, mask=None, radius=None, rings="centerline",
        polarity="any", min_score=None,
    ):
        cdef double least = LEAST_SCORE
        cdef double widest
        cdef Options options
        if min_score is not None:
            least = real_number(min_score, "min_score")
        if not isinstance(rings, str) or rings not in ("edges", "centerline"):
            raise ValueError(f"rings must be 'edges' or 'centerline', not {rings!r}")
        if not isinstance(polarity, str) or polarity not in SIGNS:
            raise ValueError(f"polarity must be 'any', 'dark' or 'light', not {polarity!r}")
        if not (isfinite(least) and least >= 0):
            raise ValueError(f"min_score must be finite and at least 0, not {min_score!r}")
        default_options(&options)
        choose_radius(&options, radius)
        self.shape, self.sign, self.image = descriptor.shape, SIGNS[polarity], Image(pixels, mask)
        self.smallest = options.radius_low or min(SMALLEST_RADIUS, options.radius_high / 2)
        self.largest = options.radius_high
        if self.smallest == self.largest:
            self.smallest -= max(NEAR_PIXELS, NEAR_SHARE * self.largest)
            self.largest += max(NEAR_PIXELS, NEAR_SHARE * self.largest)
        widest = max(self.image.source.width, self.image.source.height, SMALLEST_RADIUS)
        self.credit = NARROWING * log(sizes_within(0, widest, widest) / sizes_within(
            self.smallest, self.largest, widest
        ))
        least -= self.credit
        self.wanted = Wanted(
            self.smallest, self.largest, least, max(least - MOST_CREDIT + 2, 1.0),
            rings == "centerline", False,
        )
        if self.wanted.centerline:  # a ring's sides may lie from its centre to twice its middle
            self.wanted.smallest = min(self.smallest, SMALLEST_RADIUS)
            self.wanted.largest *= 2

    def __dealloc__(self):
        release(&self.findings)
        release(&self.fits)

    cdef int measure_new(self, const Levels* levels) except -1 nogil:
        return sift_and_measure(levels, &self.shape, &self.wanted, &self.findings, &self.fits)

    cdef tuple arrays(self, Py_ssize_t most):
        """Return the fits of the best shapes that were asked for, and their other fields."""
        cdef Finding* findings = <Finding*>self.findings.items
        cdef Fit* fits = <Fit*>self.fits.items
        cdef Py_ssize_t count = 0
        cdef Fit* fit
        cdef Py_ssize_t i
        sort_by_score(&self.findings)
        for i in range(self.findings.count):
            if count < most and is_asked_for(self, &findings[i], &fits[findings[i].fit]):
                findings[count] = findings[i]
                count += 1
        self.findings.count = count
        records, columns = np.empty(count, FIT), np.empty((3, count))
        sides = np.empty(count, np.intp)
        cdef double* values = <double*>cnp.PyArray_DATA(columns)
        for i in range(count):
            fit = <Fit*>cnp.PyArray_DATA(records) + i
            fit[0] = fits[findings[i].fit]
            fit.model.x += self.image.left
            fit.model.y += self.image.top
            fit.threshold = fit.votes = fit.status = 0
            values[i] = findings[i].score + self.credit
            values[count + i] = coverage(&findings[i])
            values[2 * count + i] = findings[i].contrast / self.image.source.scale
            (<cnp.npy_intp*>cnp.PyArray_DATA(sides))[i] = findings[i].side
        return records, {
            "score": columns[0], "coverage": columns[1], "contrast": columns[2],
            "ring_side": SIDES[sides],
        }


cdef double sizes_within(double low, double high, double widest) noexcept:
    """Count the radii that can be told apart, a tenth of their size from each other."""
    low = max(low, SMALLEST_RADIUS)
    return 1 + 10 * log(max(min(high, widest), low) / low)


cdef bint is_asked_for(Report report, const Finding* finding, const Fit* fit) noexcept:
    cdef double radius = fit.model.level
    if report.shape.parameters != ROUND:
        radius = (fit.model.level + fit.model.minor) / 2
    elif axis_ratio(&finding.outline) < (
        FLATTEST_WHOLE if coverage(finding) > 0.9 else FLATTEST_IN_PART
    ):
        return False
    return (
        report.smallest <= radius <= report.largest
        and (not report.sign or report.sign * finding.contrast > 0)
        and (finding.visible > 0.5 or not report.image.is_masked(fit.model.x, fit.model.y))
    )
