"""Lines in space."""
