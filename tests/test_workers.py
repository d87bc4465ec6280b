"""Threads change no bit, and survive forks, interrupts and one another."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import clouds
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastfit as ff
from fastfit._core.base import quota, workers

POINTS = clouds.circle_scene(np.random.default_rng(0), 2_200_000, degrees=120)[0]
JOBS = [
    lambda points: [ff.fit_line(points), ff.fit_circle(points), ff.trim_line(points)],
    lambda points: [ff.fit_circle(points, robust=True), ff.Moments().update(points).circle()],
    lambda points: [ff.fit_line(*points.T, sigma_x=points[:, 0], sigma_y=2)],
    lambda points: ff.fit_polynomial(*points.T, 3).coefficients.tobytes(),
    lambda points: ff.fit_circles(points[:200_000].reshape(-1, 20, 2)).covariance.tobytes(),
    lambda points: list(ff.fit_lines(points[:9000].reshape(-1, 90, 2), robust=True)),
    lambda points: list(ff.fit_lines(points, groups=np.arange(len(points)) % 2)),
]
posix = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and signals")
START = """
import os, signal, threading, numpy as np, fastfit as ff
x = np.random.default_rng(0).normal(size=(2, 20_000, 9))
"""


def run(code, folder, **environment):
    command = [sys.executable, "-c", START + textwrap.dedent(code)]
    environment = {**os.environ, "OMP_NUM_THREADS": "", **environment}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


@pytest.mark.parametrize("job", JOBS)
@settings(max_examples=2)
@given(st.integers(2, 9), st.integers(1_800_000, len(POINTS)))
def test_same_bits_at_any_count(job, workers, size):
    with ff.set_workers(1):
        alone = job(POINTS[:size])
    with ff.set_workers(workers):
        assert job(POINTS[:size]) == alone


def test_many_python_threads_at_once():
    jobs = [JOBS[0], JOBS[4], JOBS[5]]
    expected = [job(POINTS) for job in jobs]
    with ff.set_workers(3), ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda job: job(POINTS), jobs * 4)) == expected * 4


def test_a_bad_value_is_found_on_any_thread():
    points = POINTS.copy()
    points[[2_000_000, 2_100_000], 1] = np.inf
    with ff.set_workers(4), pytest.raises(ValueError, match="inf at index 2000000"):
        ff.fit_line(points)


def test_setting_nests_and_is_checked(capsys):
    with ff.set_workers(3):
        with ff.set_workers(5):
            ff.show_config()
        ff.show_config()
    shown = [line for line in capsys.readouterr().out.splitlines() if "workers" in line]
    assert shown == ["workers: 5", "workers: 3"]
    for count in (0, -1, 10**9):
        with pytest.raises(ValueError, match="1 to 1024"):
            ff.set_workers(count)
    with pytest.raises(TypeError):
        ff.set_workers(1.5)


def test_only_long_calls_start_threads(tmp_path):
    code = """
        ff.set_workers(2)
        ff.fit_lines(*x[:, :100]), ff.fit_circle(*x.reshape(2, -1)[:, :1000])
        print(threading.active_count())
        ff.fit_circles(*x)
        print(threading.active_count())
    """
    assert run(code, tmp_path).split() == ["1", "2"]


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_default_keeps_to_the_limits(tmp_path):
    code = "ff.show_config(); os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    shown = run(f"{code}; ff.show_config()", tmp_path)
    assert f"workers: {len(os.sched_getaffinity(0))}\n" in shown.rpartition("fastfit")[0]
    assert "workers: 1\n" in shown.rpartition("fastfit")[2]
    code = "ff.fit_circles(*x); print(threading.active_count())"
    assert run(code, tmp_path, OMP_NUM_THREADS="1").split() == ["1"]


@posix
def test_a_forked_child_gets_its_own_pool(tmp_path):
    code = """
        ff.set_workers(2)
        radii = ff.fit_circles(*x).radius
        if os.fork() == 0:
            same = np.array_equal(ff.fit_circles(*x).radius, radii, equal_nan=True)
            os._exit(10 * same + threading.active_count())
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert run(code, tmp_path).split() == ["12"]


@posix
@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_stops_a_long_call(tmp_path, workers):
    code = f"""
        ff.set_workers({workers})
        ff.fit_circles(*x[:, :3000])  # first, for an import can swallow the signal
        endless = np.broadcast_to(x.reshape(2, 1, -1), (2, 2_000_000, 180_000))
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        try:
            ff.fit_circles(*endless)
        except KeyboardInterrupt:
            print(len(ff.fit_lines(*x)))
    """
    assert run(code, tmp_path).split() == ["20000"]


def test_ctrl_c_while_a_helper_starts(tmp_path):
    """The helper must have stopped before the call's arrays and stack are given up."""
    code = """
        from concurrent.futures import ThreadPoolExecutor
        submit, futures = ThreadPoolExecutor.submit, []
        def interrupted(pool, work):
            futures.append(submit(pool, work))
            while not futures[0].running():
                pass
            raise KeyboardInterrupt
        ThreadPoolExecutor.submit = interrupted
        ff.set_workers(2)
        try:
            ff.fit_circles(*np.broadcast_to(x.reshape(2, 1, -1), (2, 2_000_000, 180_000)))
        except KeyboardInterrupt:
            print(futures[0].result())
    """
    assert run(code, tmp_path).split() == ["None"]


def test_fits_still_run_at_exit(tmp_path):
    code = "import atexit; ff.set_workers(2); atexit.register(lambda: print(ff.fit_lines(*x)))"
    assert run(code, tmp_path).startswith("Lines(20000")


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, np.inf),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000"}, 3),
        ("2:cpu,cpuacct:/docker/1", {"cpu/cpu.cfs_quota_us": "5", "cpu/cpu.cfs_period_us": "9"}, 1),
        ("2:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "9"}, np.inf),
        ("", {}, np.inf),
    ],
)
def test_cpu_quota(tmp_path, membership, files, cores):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert quota.cpu_quota(tmp_path) == cores


def test_default_count_obeys_the_quota(monkeypatch):
    monkeypatch.setattr(quota, "cpu_quota", lambda: 1)
    with ff.set_workers(None):
        assert workers.worker_count() == 1
