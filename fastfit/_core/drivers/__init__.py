"""Run a shape's fit on one set of points, on many, on chunks, or on a cluster."""
