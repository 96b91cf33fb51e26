import os

import pytest

from reports.cores import core_count


@pytest.mark.parametrize(("quota", "cores"), [(None, 8), ("max 100000\n", 8), ("150000 100000\n", 2), ("99 1\n", 8)])
def test_the_cores_are_those_that_affinity_and_quota_allow(monkeypatch, tmp_path, quota, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    monkeypatch.setattr("reports.cores._CPU_QUOTA", tmp_path / "cpu.max")
    if quota:
        (tmp_path / "cpu.max").write_text(quota)
    assert core_count() == cores
