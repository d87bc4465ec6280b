"""Circles in the plane."""
