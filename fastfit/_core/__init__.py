"""The compiled core: input views, solvers, searches and results."""
