"""The kernels of the fits of form, compiled for the avx512 instruction set."""

include "points/extremes.pyx"
