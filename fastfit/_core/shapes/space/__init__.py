"""What the shapes in space share: their fields, and the fits of flat and curved surfaces."""
