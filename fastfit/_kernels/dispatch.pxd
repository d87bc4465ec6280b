cdef const void* kernel_table(str family, str name=*) except NULL
