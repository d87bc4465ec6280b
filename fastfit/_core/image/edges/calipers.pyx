"""What every use of calipers on a level of the pyramid can count on."""

# In pixels. Closer calipers would see the same smoothed pixels again.
CALIPER_SPACING = 1.5
# The variance that smoothing and interpolation give every level, in its pixels.
SMOOTHING = 1.2
