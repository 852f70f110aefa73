import multiprocessing
import threading
import time

import pytest

from holodepth.compute.threads import in_parallel, thread_count


@pytest.mark.parametrize(("items", "most", "share"), [(20, None, 1), (2, None, 3), (20, 1, 6)])
def test_nested_work_keeps_to_the_jobs_threads(monkeypatch, items, most, share):
    monkeypatch.setenv("OMP_NUM_THREADS", "6")
    assert in_parallel(lambda _: thread_count(), range(items), most) == [share] * items
    assert thread_count() == 6


def meet(count):
    """Ends only if all items run at once."""
    barrier = threading.Barrier(count, timeout=20)
    return in_parallel(lambda item: (barrier.wait(), item)[1], range(count))


def test_items_run_at_once_and_keep_their_order_when_nested(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "6")
    assert in_parallel(meet, [3, 2]) == [[0, 1, 2], [0, 1]]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gets_threads_of_its_own(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    meet(2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(meet, [2]) == [0, 1]


@pytest.mark.parametrize("in_caller", [True, False])
def test_an_error_ends_the_work_and_leaves_none_running(monkeypatch, in_caller):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    caller, barrier, ended = threading.current_thread(), threading.Barrier(2, timeout=20), []

    def work(item):
        if item < 2:
            barrier.wait()
        if (threading.current_thread() is caller) == in_caller:
            raise IndexError
        time.sleep(0.05)
        ended.append(item)

    with pytest.raises(IndexError):
        in_parallel(work, range(200))
    assert 0 < len(ended) < 199
    assert thread_count() == 2
