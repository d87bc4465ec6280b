"""Ellipses in the plane."""
