"""Read an image where it lies, and smooth it at every scale."""
