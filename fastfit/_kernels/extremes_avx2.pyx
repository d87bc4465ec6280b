"""The kernels of the fits of form, compiled for the avx2 instruction set."""

include "points/extremes.pyx"
