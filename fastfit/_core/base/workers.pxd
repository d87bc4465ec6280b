ctypedef int (*Task)(void* context, Py_ssize_t index) except -1 nogil

cdef int run_tasks(Task task, void* context, Py_ssize_t count, double nanoseconds) except -1 nogil
cdef void detach(bint detached) noexcept nogil
cdef int check_interrupt() except -1 nogil
