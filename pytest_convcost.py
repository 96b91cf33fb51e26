"""The pytest plugin: each claim that a test file makes is a test.

pytest loads this in every project of an environment, and there `reports` may be somebody else's package. So it stands
outside the four packages, and imports nothing until it meets a claim.
"""

from typing import Any


def pytest_pycollect_makeitem(collector: Any, name: str, obj: object) -> list[Any] | None:
    if name == "__convcost_claims__":  # where `claim` lists what a module made, as opposed to imported
        from reports.verify.pytest_items import items

        return items(collector)
    if (type(obj).__name__, getattr(type(obj), "__module__", "")) == ("Claim", "reports.checking.model"):
        return []  # even if its name begins with test
    return None
