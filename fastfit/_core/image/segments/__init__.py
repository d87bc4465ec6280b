"""Find the edges of an image as chains of points, and as straight segments."""
