"""The kernels of trends, compiled for the baseline instruction set."""

include "series/table.pyx"
