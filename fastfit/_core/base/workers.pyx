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
    int PyThread_acquire_lock_timed(PyThread_type_lock lock, long long microseconds, int signals)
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
cdef Py_tss_t detached_key  # set in a thread that must not touch Python
cdef Py_tss_t abandoned_key  # in a helper, points at its job's `abandoned` flag

if PyThread_tss_create(&detached_key) or PyThread_tss_create(&abandoned_key):
    raise MemoryError


class Abandoned(Exception):
    """Stops a helper thread whose job has been given up."""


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
    from fastfit._core.base.quota import cpu_quota  # not at import, which it would slow

    if chosen_workers:
        return chosen_workers
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores = min(cores or 1, cpu_quota())
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if limit.isdecimal() and int(limit) > 0:
        return min(cores, int(limit))
    return cores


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
    cdef PyThread_type_lock claiming
    # The GIL guards these.
    cdef int status, working
    cdef object error
    cdef bint abandoned
    cdef bint is_awaited
    cdef PyThread_type_lock busy  # held until the last helper that is awaited has finished

    def __cinit__(self):
        self.claiming = PyThread_allocate_lock()
        self.busy = PyThread_allocate_lock()
        if self.claiming == NULL or self.busy == NULL:
            raise MemoryError
        PyThread_acquire_lock(self.busy, WAIT_LOCK)

    def __dealloc__(self):
        if self.claiming != NULL:
            PyThread_free_lock(self.claiming)
        if self.busy != NULL:
            PyThread_release_lock(self.busy)
            PyThread_free_lock(self.busy)

    cdef Py_ssize_t claim(self, bint giving_up) noexcept nogil:
        cdef Py_ssize_t index
        PyThread_acquire_lock(self.claiming, WAIT_LOCK)
        index = self.count if giving_up else self.claimed
        self.claimed = index + 1
        PyThread_release_lock(self.claiming)
        return index

    cdef void abandon(self, error) noexcept:
        self.claim(True)
        self.error = self.error or error
        self.abandoned = True

    cdef void work(self) noexcept:
        cdef Py_ssize_t index
        cdef int status = 0
        self.working += 1
        try:
            with nogil:
                index = self.claim(False)
                while index < self.count:
                    status = self.task(self.context, index)
                    check_interrupt()
                    index = self.claim(status != 0)
            self.status = self.status or status
        except BaseException as error:
            self.abandon(error)
        self.working -= 1
        if self.is_awaited and self.working == 0:
            self.is_awaited = False
            PyThread_release_lock(self.busy)

    def help(self):
        PyThread_tss_set(&abandoned_key, &self.abandoned)
        self.work()
        PyThread_tss_set(&abandoned_key, NULL)

    cdef void close(self) noexcept:
        """Wait even through Ctrl-C, for the helpers are using the caller's stack.

        A helper that starts later finds nothing to claim.
        """
        cdef long long microseconds = <long long>(1e6 * INTERRUPT_SECONDS)
        cdef bint is_finished = self.working == 0
        self.claim(True)
        self.is_awaited = not is_finished
        while not is_finished:
            try:
                with nogil:
                    is_finished = PyThread_acquire_lock_timed(self.busy, microseconds, False)
                    check_interrupt()
            except BaseException as error:
                self.abandon(error)


cdef int enlist(Job job, int helpers) except -1:
    global pool, pool_size
    try:
        if helpers > pool_size:
            from concurrent.futures import ThreadPoolExecutor

            pool = ThreadPoolExecutor(helpers, thread_name_prefix="fastfit")
            pool_size = helpers
        for _ in range(helpers):
            pool.submit(job.help)
    except RuntimeError:  # no new threads (at exit, or at a limit): the caller does it all
        pass
    return 0


cdef int share(Task task, void* context, Py_ssize_t count) except -1:
    cdef Job job = Job()
    job.task = task
    job.context = context
    job.count = count
    try:
        enlist(job, min(worker_count(), count) - 1)
    except BaseException as error:  # Ctrl-C, perhaps with a helper already at work
        job.abandon(error)
    job.work()
    job.close()
    if job.error is not None:
        raise job.error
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
