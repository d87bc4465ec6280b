"""Edges below a pixel, as chains or across calipers. Nothing here knows a shape."""
