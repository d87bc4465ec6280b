"""What several shapes' fits are made of: moments, residuals and Newton's method."""
