"""Gather a detector's findings, measure them, and hand them to Python."""

import numpy as np

from fastfit._core.shapes.columns import FIT

cimport numpy as cnp

from fastfit._core.base.arguments cimport choose_radius
from fastfit._core.base.lists cimport append, release
from fastfit._core.base.types cimport Fit, Options, default_options
from fastfit._core.base.workers cimport run_tasks
from fastfit._core.image.findings cimport Finding
from fastfit._core.image.measure cimport measure
from fastfit._core.image.rivals cimport drop_duplicates, merge_rings

cnp.import_array()

# Unless asked for: anything smaller is as round as the smoothing makes it.
cdef double SMALLEST_RADIUS = 2.5
# One radius stands for those within this many pixels or this share of it, whichever is more.
cdef double NEAR_PIXELS = 1
cdef double NEAR_SHARE = 0.05
# Findings are measured this many to a task, and each takes about this long.
cdef int PER_TASK = 32
cdef double NANOSECONDS_EACH = 5000


cdef struct Batch:
    const Levels* levels
    bint whole_rings
    Finding* findings
    Py_ssize_t count
    Fit* fits
    int first_fit  # the earlier ones are another channel's


cdef int measure_some(void* context, Py_ssize_t task) except -1 nogil:
    cdef const Batch* batch = <const Batch*>context
    cdef Finding* finding
    cdef Py_ssize_t i
    for i in range(task * PER_TASK, min((task + 1) * PER_TASK, batch.count)):
        finding = &batch.findings[i]
        if finding.fit >= batch.first_fit and finding.polarity and measure(
            batch.levels, batch.whole_rings, finding, &batch.fits[finding.fit]
        ):
            finding.fit = -1
    return 0


cdef int measure_batch(Batch* batch, List* findings) except -1 nogil:
    cdef Py_ssize_t tasks = (findings.count + PER_TASK - 1) // PER_TASK
    cdef Py_ssize_t i
    batch.count = findings.count
    run_tasks(measure_some, batch, tasks, NANOSECONDS_EACH * batch.count)
    findings.count = 0
    for i in range(batch.count):
        if batch.findings[i].fit >= 0:
            batch.findings[findings.count] = batch.findings[i]
            findings.count += 1
    return drop_duplicates(findings)


cdef class Report:
    """The circles found so far, within the bounds of a `radius` argument."""

    def __init__(self, radius):
        cdef Options options
        default_options(&options)
        choose_radius(&options, radius)
        self.smallest = options.radius_low or min(SMALLEST_RADIUS, options.radius_high / 2)
        self.largest = options.radius_high
        if self.smallest == self.largest:
            self.smallest -= max(NEAR_PIXELS, NEAR_SHARE * self.largest)
            self.largest += max(NEAR_PIXELS, NEAR_SHARE * self.largest)

    def __dealloc__(self):
        release(&self.findings)
        release(&self.fits)

    cdef int measure_new(self, const Levels* levels, bint whole_rings) except -1 nogil:
        """Measure the findings that have no fit yet. They must all have come from these levels."""
        cdef Finding* findings = <Finding*>self.findings.items
        cdef Batch batch = Batch(levels, False, findings, 0, NULL, self.fits.count)
        cdef Py_ssize_t i
        drop_duplicates(&self.findings)
        for i in range(self.findings.count):
            if findings[i].fit < 0:
                findings[i].fit = self.fits.count
                append(&self.fits, sizeof(Fit))
        batch.fits = <Fit*>self.fits.items
        measure_batch(&batch, &self.findings)
        if whole_rings:
            merge_rings(&self.findings, batch.fits)
            batch.whole_rings = True
            measure_batch(&batch, &self.findings)
        return 0

    cdef tuple arrays(self, Image image, Py_ssize_t most):
        """Return the records, scores and coverages of the best circles within the bounds."""
        cdef Finding* findings = <Finding*>self.findings.items
        cdef Fit* fits = <Fit*>self.fits.items
        cdef cnp.ndarray records
        cdef cnp.ndarray columns
        cdef cnp.npy_intp count = 0
        cdef double* values
        cdef Fit* fit
        cdef Py_ssize_t i
        for i in range(self.findings.count):
            fit = &fits[findings[i].fit]
            if count < most and self.smallest <= fit.model.level <= self.largest and not (
                image.is_masked(fit.model.x, fit.model.y)
                and findings[i].support * findings[i].visible <= 0.5  # it lies mostly outside
            ):
                findings[count] = findings[i]
                count += 1
        self.findings.count = count
        records, columns = np.empty(count, FIT), np.empty((2, count))
        values = <double*>cnp.PyArray_DATA(columns)
        for i in range(count):
            fit = <Fit*>cnp.PyArray_DATA(records) + i
            fit[0] = fits[findings[i].fit]
            fit.model.x += image.left
            fit.model.y += image.top
            fit.threshold = fit.votes = fit.status = 0
            values[i] = findings[i].score
            values[count + i] = findings[i].support * findings[i].visible
        return records, columns[0], columns[1]
