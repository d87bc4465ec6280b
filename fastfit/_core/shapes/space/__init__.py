"""What the shapes in space share: their scatter, their curved surfaces and their fields."""
