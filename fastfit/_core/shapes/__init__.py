"""The shape descriptor, and a folder for each shape."""
