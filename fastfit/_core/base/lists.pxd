# Allocation and growable lists, for code that runs without the GIL. Both raise MemoryError.
from libc.stdlib cimport free, malloc, realloc


cdef struct List:  # Zero bytes are an empty list.
    void* items
    Py_ssize_t count, room


cdef inline void* allocate(size_t size) except NULL nogil:
    cdef void* memory = malloc(size or 1)
    if memory == NULL:
        with gil:
            raise MemoryError
    return memory


cdef inline void* append(List* items, size_t size) except NULL nogil:
    """Return the address of one more item. Pointers to the others may become invalid."""
    cdef void* grown
    if items.count == items.room:
        grown = realloc(items.items, (2 * items.room + 64) * size)
        if grown == NULL:
            with gil:
                raise MemoryError
        items.items = grown
        items.room = 2 * items.room + 64
    items.count += 1
    return <char*>items.items + (items.count - 1) * size


cdef inline void release(List* items) noexcept nogil:
    free(items.items)
    items[0] = List(NULL, 0, 0)
