"""The kernels of the fits of form, compiled for the baseline instruction set."""

include "points/extremes.pyx"
