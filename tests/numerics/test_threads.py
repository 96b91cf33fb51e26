import os

import pytest

from numerics import threads


@pytest.mark.parametrize(("quota", "cores"), [(None, 8), ("max 100000\n", 8), ("150000 100000\n", 2), ("99 1\n", 8)])
def test_the_cores_are_those_that_affinity_and_quota_allow(monkeypatch, tmp_path, quota, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    monkeypatch.setattr(threads, "_CPU_QUOTA", tmp_path / "cpu.max")
    if quota:
        (tmp_path / "cpu.max").write_text(quota)
    assert threads.core_count() == cores
