"""The compiled core: input views, solvers, the consensus loop and results."""
