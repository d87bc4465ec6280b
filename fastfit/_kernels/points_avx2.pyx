"""The point kernels, compiled for the avx2 instruction set."""

include "points/table.pyx"
