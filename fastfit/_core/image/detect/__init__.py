"""Find every circle or ellipse in an image."""
