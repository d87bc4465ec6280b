"""The parts of the two image detectors."""
