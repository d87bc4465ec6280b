# Gathers the pixel kernels into the table that one instruction set exports.
from cpython.pycapsule cimport PyCapsule_New

from fastfit._kernels.pixel_table cimport PixelKernels

include "../floats.pxi"
include "rows.pyx"
include "edges.pyx"
include "calipers.pyx"
include "rims.pyx"
include "grids.pyx"

cdef PixelKernels kernels
kernels.mix_row = mix_row
kernels.halve_row = halve_row
kernels.smooth_across = smooth_across
kernels.smooth_down = smooth_down
kernels.scan_row = scan_row
kernels.probe = probe
kernels.sample_profiles = sample_profiles
kernels.pick_edges = pick_edges
kernels.blend_around = blend_around
kernels.weighted_sum = weighted_sum
kernels.place_rim = place_rim
kernels.widen_rim = widen_rim
kernels.sum_rim = sum_rim
kernels.tally_rim = tally_rim
kernels.find_waves = find_waves
kernels.apply_rbf = apply_rbf
kernels.shrink = shrink
kernels.extrapolate = extrapolate
kernels.duality_gap = duality_gap

table = PyCapsule_New(&kernels, NULL, NULL)
