"""The kernels of trends, compiled for the avx512 instruction set."""

include "series/table.pyx"
