# Gathers the point kernels into the table that one instruction set exports.
from cpython.pycapsule cimport PyCapsule_New

from fastfit._kernels.point_table cimport PointKernels

include "../doubles.pxi"
include "walk.pyx"
include "convert.pyx"
include "select.pyx"
include "moments.pyx"
include "algebraic.pyx"
include "arcs.pyx"
include "residuals.pyx"
include "york.pyx"
include "rows.pyx"
include "triangle.pyx"
include "scoring.pyx"
include "bands.pyx"
include "ellipses.pyx"
include "strips.pyx"
include "space.pyx"
include "extremes.pyx"

cdef PointKernels kernels
kernels.convert = convert
kernels.convert_across = convert_across
kernels.convert_pairs = convert_pairs
kernels.convert_triples = convert_triples
kernels.all_within = all_within
kernels.keep_within = keep_within
kernels.compact = compact
kernels.largest = largest
kernels.span = span
kernels.line_moments = line_moments
kernels.circle_moments = circle_moments
kernels.axes = axes_of_run
kernels.solve_algebraic = solve_algebraic
kernels.circle_squares = circle_squares
kernels.arc_information = arc_information
kernels.arc_rough_gradient = arc_rough_gradient
kernels.arc_derivatives = arc_derivatives
kernels.chebyshev_columns = chebyshev_columns
kernels.chebyshev_values = chebyshev_values
kernels.absorb_rows = absorb_rows
kernels.total_weights = total_weights
kernels.inverse_squares = inverse_squares
kernels.predict = predict
kernels.york_sums = york_sums
kernels.standardised_residuals = standardised_residuals
kernels.line_residuals = line_residuals
kernels.circle_residuals = circle_residuals
kernels.rough_circle_residuals = rough_circle_residuals
kernels.line_places = line_places
kernels.circle_places = circle_places
kernels.absolute_sum = absolute_sum
kernels.flag = flag
kernels.mark = mark
kernels.support = support
kernels.memberships = memberships
kernels.scoring = scoring_kernels()

table = PyCapsule_New(&kernels, NULL, NULL)
