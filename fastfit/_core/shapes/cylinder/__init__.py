"""Cylinders."""
