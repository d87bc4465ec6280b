"""Run numbered tasks on the calling thread and, where it pays, on a pool beside it.

OpenMP is not used: it hangs in a forked child, and Apple's clang lacks it.
"""

import os
import threading

from cpython.exc cimport PyErr_CheckSignals
from cpython.pythread cimport (
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_free_lock,
    PyThread_release_lock,
    PyThread_type_lock,
)
from cpython.time cimport time
from libc.math cimport fabs


cdef extern from "pythread.h" nogil:
    unsigned long PyThread_get_thread_ident()
    int PyThread_tss_create(Py_tss_t* key)
    int PyThread_tss_set(Py_tss_t* key, void* value)
    void* PyThread_tss_get(Py_tss_t* key)

# Waking a helper costs up to a tenth of a millisecond, so shorter jobs stay on one thread.
cdef double WORTH_SHARING_NANOSECONDS = 5e5
# Taking the GIL beside a busy thread costs milliseconds, so Ctrl-C is looked for only this often.
cdef double INTERRUPT_SECONDS = 0.05

cdef unsigned long main_thread = threading.main_thread().ident
cdef double last_check = 0
cdef object pool = None
cdef int pool_size = 0
cdef int chosen_workers = 0
cdef Py_tss_t detached_key
cdef Py_tss_t abandoned_key  # in a helper, points at its job's flag

if PyThread_tss_create(&detached_key) or PyThread_tss_create(&abandoned_key):
    raise MemoryError


class Abandoned(Exception):
    pass


def _reset_after_fork():
    global main_thread, pool, pool_size
    main_thread = PyThread_get_thread_ident()
    pool = None
    pool_size = 0


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_after_fork)


def choose_workers(int count):
    """Set the number of threads, 0 for the default, and return the previous setting."""
    global chosen_workers
    previous = chosen_workers
    chosen_workers = count
    return previous


def worker_count():
    """Return how many threads a long call may use now."""
    if chosen_workers:
        return chosen_workers
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if limit.isdecimal() and int(limit) > 0:
        return min(cores or 1, int(limit))
    return cores or 1


cdef void detach(bint detached) noexcept nogil:
    """Keep this thread's fits away from Python, for a compiled caller: no helpers, no Ctrl-C."""
    PyThread_tss_set(&detached_key, &detached_key if detached else NULL)


cdef inline bint is_detached() noexcept nogil:
    return PyThread_tss_get(&detached_key) != NULL


cdef int check_interrupt() except -1 nogil:
    """Raise Ctrl-C in the main thread, and stop a helper whose caller has left."""
    global last_check
    cdef const bint* abandoned
    if is_detached():
        return 0
    if PyThread_get_thread_ident() != main_thread:
        abandoned = <const bint*>PyThread_tss_get(&abandoned_key)
        if abandoned != NULL and abandoned[0]:
            with gil:
                raise Abandoned
        return 0
    if fabs(time() - last_check) > INTERRUPT_SECONDS:
        with gil:
            PyErr_CheckSignals()
        last_check = time()
    return 0


cdef class Job:
    """Tasks that several threads claim one at a time."""

    cdef Task task
    cdef void* context
    cdef Py_ssize_t claimed, count
    cdef int status
    cdef bint abandoned
    cdef PyThread_type_lock lock

    def __cinit__(self):
        self.lock = PyThread_allocate_lock()
        if self.lock == NULL:
            raise MemoryError

    def __dealloc__(self):
        if self.lock != NULL:
            PyThread_free_lock(self.lock)

    cdef Py_ssize_t claim(self, bint abandon) noexcept nogil:
        cdef Py_ssize_t index
        PyThread_acquire_lock(self.lock, WAIT_LOCK)
        index = self.count if abandon else self.claimed
        self.claimed = index + 1
        PyThread_release_lock(self.lock)
        return index

    def work(self):
        cdef Py_ssize_t index
        cdef int status = 0
        try:
            with nogil:
                index = self.claim(False)
                while index < self.count:
                    status = self.task(self.context, index)
                    check_interrupt()
                    index = self.claim(status != 0)
        finally:
            self.claim(True)
        self.status = self.status or status

    def help(self):
        PyThread_tss_set(&abandoned_key, &self.abandoned)
        try:
            self.work()
        except Abandoned:
            pass
        finally:
            PyThread_tss_set(&abandoned_key, NULL)


cdef list enlist(Job job, int helpers):
    global pool, pool_size
    futures = []
    try:
        if helpers > pool_size:
            from concurrent.futures import ThreadPoolExecutor

            pool = ThreadPoolExecutor(helpers, thread_name_prefix="fastfit")
            pool_size = helpers
        for _ in range(helpers):
            futures.append(pool.submit(job.help))
    except RuntimeError:  # no new threads (at exit, or at a limit): the caller does it all
        pass
    return futures


cdef int wait_for(Job job, list futures) except -1:
    """Wait even through Ctrl-C, for the helpers are using the caller's stack."""
    error = None
    for future in futures:
        while not (future.cancel() or future.done()):
            try:
                future.exception()
            except BaseException as interruption:
                error, job.abandoned = interruption, True
        if not future.cancelled():
            error = error or future.exception()
    if error is not None:
        raise error
    return 0


cdef int share(Task task, void* context, Py_ssize_t count) except -1:
    cdef Job job = Job()
    job.task = task
    job.context = context
    job.count = count
    futures = enlist(job, min(worker_count(), count) - 1)
    try:
        job.work()
    except BaseException:
        job.abandoned = True
        raise
    finally:
        wait_for(job, futures)
    return job.status


cdef int run_tasks(Task task, void* context, Py_ssize_t count, double nanoseconds) except -1 nogil:
    """Run tasks 0 to count - 1, which take about `nanoseconds` in all, until one returns nonzero.

    Tasks may run in any order and at once, so each writes only its own output.
    """
    cdef Py_ssize_t index
    cdef int status
    cdef bint pays = count > 1 and nanoseconds >= WORTH_SHARING_NANOSECONDS
    if pays and chosen_workers != 1 and not is_detached():
        with gil:
            return share(task, context, count)
    for index in range(count):
        status = task(context, index)
        if status:
            return status
        check_interrupt()
    return 0
