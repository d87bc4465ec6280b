"""The point kernels, compiled for the avx512 instruction set."""

include "points/table.pyx"
