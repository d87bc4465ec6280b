"""The point kernels, compiled for the baseline instruction set."""

include "points/table.pyx"
