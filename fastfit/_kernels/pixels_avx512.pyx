"""The pixel kernels, compiled for the avx512 instruction set."""

include "pixels/table.pyx"
