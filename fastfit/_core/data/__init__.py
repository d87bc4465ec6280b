"""The caller's arrays, viewed as points and as groups of points."""
