"""Measure an edge near a place that the caller knows, with calipers across it."""
