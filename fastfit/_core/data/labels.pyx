"""Number labels by hashing, and sort points by those numbers, in linear time."""

import numpy as np

cimport numpy as cnp
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcmp, memcpy

from fastfit._core.data.inputs cimport describe
from fastfit._kernels.point_table cimport MAX_COLUMNS, Column
from fastfit._kernels.prefetch cimport prefetch, prefetch_far

cnp.import_array()

cdef enum:
    # Labels are handled this many at a time, so that all their scattered addresses can be
    # prefetched before any is used.
    STRIP = 128
    FIRST_BITS = 10  # log2 of the hash table's first size; it doubles to stay under half full

cdef uint64_t GOLDEN = 0x9E3779B97F4A7C15  # 2^64 / phi: multiplying by it mixes bits upwards


cdef struct Slot:
    uint64_t hash
    int64_t number  # from 1; 0 if the slot is free


cdef struct Table:
    Slot* slots
    int bits
    int64_t count
    const char* labels
    Py_ssize_t size  # of a label
    int64_t* firsts


cdef inline uint64_t mixed(uint64_t value) noexcept nogil:
    return (value ^ (value >> 32)) * GOLDEN


cdef inline uint64_t hash_of(const char* label, Py_ssize_t size) noexcept nogil:
    """Each step can be undone, so labels of up to eight bytes never share a hash."""
    cdef uint64_t state = 0
    cdef uint64_t word
    cdef Py_ssize_t i
    while size >= 8:
        memcpy(&word, label, 8)
        state = mixed(state ^ word)
        label += 8
        size -= 8
    word = 0
    for i in range(size):
        word = word << 8 | <unsigned char>label[i]
    return mixed(state ^ word)


cdef inline uint64_t next_place(const Table* table, uint64_t place) noexcept nogil:
    return (place + 1) & ((<uint64_t>1 << table.bits) - 1)


cdef inline Slot* find_slot(const Table* table, uint64_t hashed, const char* label) noexcept nogil:
    """Return the label's slot, or the free one where it belongs."""
    cdef uint64_t place = hashed >> (64 - table.bits)
    cdef Slot* slot = &table.slots[place]
    cdef const char* first
    while slot.number:
        if slot.hash == hashed:
            if table.size <= 8:
                break
            first = table.labels + table.firsts[slot.number - 1] * table.size
            if memcmp(first, label, table.size) == 0:
                break
        place = next_place(table, place)
        slot = &table.slots[place]
    return slot


cdef void number_strip(Table* table, Py_ssize_t start, int count, int64_t* numbers) noexcept nogil:
    cdef uint64_t hashes[STRIP]
    cdef Slot* slot
    cdef int i
    for i in range(count):
        hashes[i] = hash_of(table.labels + (start + i) * table.size, table.size)
        prefetch(&table.slots[hashes[i] >> (64 - table.bits)])
    for i in range(count):
        slot = find_slot(table, hashes[i], table.labels + (start + i) * table.size)
        if not slot.number:
            table.firsts[table.count] = start + i
            table.count += 1
            slot[0] = Slot(hashes[i], table.count)
        numbers[start + i] = slot.number - 1


cdef cnp.ndarray resize(Table* table, int bits):
    """Move to new slots; return the array that owns them."""
    cdef cnp.ndarray room = np.zeros((<Py_ssize_t>1 << bits, 2), np.uint64)
    cdef const Slot* old = table.slots
    cdef Py_ssize_t old_size = <Py_ssize_t>1 << table.bits if old != NULL else 0
    cdef uint64_t place
    cdef Py_ssize_t i
    table.slots = <Slot*>cnp.PyArray_DATA(room)
    table.bits = bits
    for i in range(old_size):
        if old[i].number:
            place = old[i].hash >> (64 - bits)
            while table.slots[place].number:
                place = next_place(table, place)
            table.slots[place] = old[i]
    return room


def number_by_bytes(cnp.ndarray labels, /):
    """Number contiguous labels as they first appear; return where each does, and the numbers."""
    cdef Py_ssize_t total = len(labels)
    cdef cnp.ndarray firsts = np.empty(total, np.int64)
    cdef cnp.ndarray numbers = np.empty(total, np.int64)
    cdef int64_t* out = <int64_t*>cnp.PyArray_DATA(numbers)
    cdef Table table = Table(
        NULL, 0, 0, cnp.PyArray_BYTES(labels), cnp.PyArray_ITEMSIZE(labels),
        <int64_t*>cnp.PyArray_DATA(firsts),
    )
    cdef Py_ssize_t start = 0
    while start < total:
        _room = resize(&table, max(table.bits + 1, <int>FIRST_BITS))
        while start < total and 2 * (table.count + STRIP) < <int64_t>1 << table.bits:
            number_strip(&table, start, <int>min(total - start, <Py_ssize_t>STRIP), out)
            start += STRIP
    return firsts[:table.count], numbers


def count_codes(given_codes, Py_ssize_t span, /):
    """Return how often each code from 0 to span - 1 occurs."""
    cdef cnp.ndarray packed = np.ascontiguousarray(given_codes, np.int64)
    cdef cnp.ndarray counts = np.zeros(span, np.int64)
    cdef const int64_t* codes = <int64_t*>cnp.PyArray_DATA(packed)
    cdef int64_t* tally = <int64_t*>cnp.PyArray_DATA(counts)
    cdef Py_ssize_t i
    for i in range(cnp.PyArray_SIZE(packed)):
        if <uint64_t>codes[i] < <uint64_t>span:
            tally[codes[i]] += 1
    return counts


cdef inline void move_values(
    const Column* column, Py_ssize_t start, int count, char** rows, Py_ssize_t offset
) noexcept nogil:
    cdef const char* source = column.data + start * column.stride
    cdef Py_ssize_t stride = column.stride
    cdef size_t size = column.size
    cdef int i
    for i in range(count):
        if size == 8:  # a constant size compiles to one instruction
            memcpy(rows[i] + offset, source + i * stride, 8)
        elif size == 4:
            memcpy(rows[i] + offset, source + i * stride, 4)
        else:
            memcpy(rows[i] + offset, source + i * stride, size)


def sort_by_code(list arrays, given_codes, counts, /):
    """Return the arrays in the stable order of the codes.

    They come as fields of one array of rows, so that moving a point misses the cache only once.
    """
    cdef cnp.ndarray packed = np.ascontiguousarray(given_codes, np.int64)
    cdef cnp.ndarray starts = np.cumsum(counts, dtype=np.int64) - counts
    cdef const int64_t* codes = <int64_t*>cnp.PyArray_DATA(packed)
    cdef int64_t* places = <int64_t*>cnp.PyArray_DATA(starts)
    cdef Py_ssize_t total = cnp.PyArray_SIZE(packed)
    cdef uint64_t span = cnp.PyArray_SIZE(starts)
    cdef Column columns[2 * MAX_COLUMNS]
    cdef Py_ssize_t offsets[2 * MAX_COLUMNS]
    cdef char* rows[STRIP]
    cdef int width, count, i, k
    cdef uint64_t code
    moving = {str(k): array for k, array in enumerate(arrays) if array.strides[0]}
    layout = np.dtype([(name, array.dtype) for name, array in moving.items()], align=True)
    cdef cnp.ndarray table = np.empty(total, layout)
    cdef char* first_row = cnp.PyArray_BYTES(table)
    cdef Py_ssize_t row_size = layout.itemsize
    cdef Py_ssize_t start = 0
    width = len(moving)
    for k, name in enumerate(moving):
        describe(moving[name], 0, &columns[k])
        offsets[k] = layout.fields[name][1]
    while start < total:
        count = <int>min(total - start, <Py_ssize_t>STRIP)
        for i in range(count):
            code = codes[start + i]
            if code >= span or places[code] >= total:
                raise ValueError("the groups changed while they were being sorted")
            rows[i] = first_row + places[code] * row_size
            places[code] += 1
            prefetch_far(rows[i])
        for k in range(width):
            move_values(&columns[k], start, count, rows, offsets[k])
        start += STRIP
    return [table[str(k)] if str(k) in moving else array for k, array in enumerate(arrays)]
