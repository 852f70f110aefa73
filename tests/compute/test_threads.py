import pytest

from holodepth.compute.threads import in_parallel, thread_count


@pytest.mark.parametrize(("items", "most", "share"), [(20, None, 1), (2, None, 3), (20, 1, 6)])
def test_nested_work_keeps_to_the_jobs_threads(monkeypatch, items, most, share):
    monkeypatch.setenv("OMP_NUM_THREADS", "6")
    assert in_parallel(lambda _: thread_count(), range(items), most) == [share] * items
    assert thread_count() == 6
