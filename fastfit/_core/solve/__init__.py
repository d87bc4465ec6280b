"""What several shapes' fits are made of: moments, extremes, residuals and Newton's method."""
