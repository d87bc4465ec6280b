cdef dict pose_columns(str normal, str level, tuple blocks)
cdef list pose_fields(str anchor, str normal, bint has_radius)
