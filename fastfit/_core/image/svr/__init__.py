"""Find one circle by support vector regression and three-point voting."""
