"""Polynomials of x."""
