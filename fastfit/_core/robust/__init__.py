"""One shape among outliers: the consensus loop, its judge, and the threshold."""
