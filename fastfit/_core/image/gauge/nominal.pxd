from fastfit._kernels.point_table cimport Model


cdef struct Nominal:
    # Where an edge is expected. It is walked with its inside on the right, as an image is shown.
    bint is_straight
    double x, y  # the centre, or a line's middle
    double cos, sin  # the direction of the line, or of the first axis
    double major, minor  # the semi-axes; for a line, both are half its length
    double start, turn  # of the arc, as seen from the centre: radians from +x toward +y


cdef struct Station:
    # Where one caliper stands.
    double x, y
    float normal_x, normal_y  # outward
    float curvature
    float spacing  # to the next
    float home  # how far along the normal the caller expected the edge


cdef double length_of(const Nominal* nominal) noexcept nogil
cdef bint is_whole(const Nominal* nominal) noexcept nogil
cdef void stand(const Nominal* nominal, int count, Station* stations) noexcept nogil
cdef void move_onto(Nominal* nominal, const Model* model, bint is_oval) noexcept nogil
cdef void onto_line(const Model* line, double* point) noexcept nogil
