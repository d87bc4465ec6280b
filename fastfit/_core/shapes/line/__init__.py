"""Lines in the plane."""
