"""The loops over points and pixels, written once and compiled once per instruction set."""
