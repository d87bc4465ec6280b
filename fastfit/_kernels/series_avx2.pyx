"""The kernels of trends, compiled for the avx2 instruction set."""

include "series/table.pyx"
