"""Measure a circle or an ellipse whose place is roughly known."""
