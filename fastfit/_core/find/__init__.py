"""Every shape in a cloud."""
