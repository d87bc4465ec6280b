# What a search is to find.


cdef struct Wanted:
    double smallest, largest  # radius, in the image's pixels
    double least_score  # before any credit for a narrow range of radii
    double least_evidence  # that company could raise to that score
    bint centerline  # a ring gives its middle
    bint any_sign  # stop at the first shape
