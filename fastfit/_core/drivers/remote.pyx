"""Run the circle solver on points that other processes hold: each pass is a call to Python."""

import numpy as np

from libc.string cimport memcpy

from fastfit._core.base.types cimport Options, Points, Scale
from fastfit._core.drivers.stream cimport Accumulator, view_chunk
from fastfit._core.results.single cimport Result, new_result
from fastfit._core.shapes.circle.fit cimport fit_measured_circle
from fastfit._core.shapes.circle.geometric cimport Cloud, Remote, Solution, sum_derivatives
from fastfit._core.shapes.descriptor cimport Descriptor
from fastfit._core.solve.moments cimport Moments
from fastfit._kernels.point_table cimport PLANE, ArcSums


def sum_chunk(x, y, weights, nan_policy, arc, Scale scale, /):
    """Return one chunk's share of a pass, as an array. The shares add up."""
    cdef Solution solution
    cdef Points points
    sums = np.empty(sizeof(ArcSums) // sizeof(double))
    cdef double[::1] out = sums
    solution.arc = arc
    _alive = view_chunk(x, y, weights, nan_policy, &points)
    with nogil:
        sum_derivatives(&points, &scale, &solution)
    memcpy(&out[0], &solution.sums, sizeof(ArcSums))
    return sums


cdef int ask(void* run_pass, const Scale* scale, Solution* solution) except -1 with gil:
    cdef const double[::1] sums = (<object>run_pass)(solution.arc, scale[0])
    memcpy(&solution.sums, &sums[0], sizeof(ArcSums))
    return 0


def fit_circle(
    Descriptor descriptor not None, Accumulator measured not None, method, radius, run_pass, /
):
    """Fit the measured points; `run_pass(arc, scale)` adds up `sum_chunk` over all of them."""
    cdef Moments moments = measured.isotropic
    cdef Options options
    cdef Cloud cloud
    measured.check_dimension(PLANE)
    descriptor.choose(&options, method, radius, None, True)
    cdef Result circle = new_result(descriptor, descriptor.methods[options.method])
    cloud.points = NULL
    cloud.moments = &moments
    cloud.remote = Remote(ask, <void*>run_pass)
    cdef int status = fit_measured_circle(&cloud, &options, measured.precision, &circle.fit)
    if status:
        descriptor.refuse(status, NULL, &circle.fit)
    return circle
