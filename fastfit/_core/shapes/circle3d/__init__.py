"""Circles in space."""
