"""A pytest plugin that runs each test's body under a cap on memory. `make limits` loads it."""

import gc
import resource
import traceback

import pytest

CAP = 2**30  # For the whole process: Django, pytest and the input itself count.


def pytest_report_header():
    return f"memory cap: RLIMIT_DATA of {CAP >> 20:,} MB"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Caps memory for the test's body only, so that servers started by fixtures do not inherit the cap."""
    gc.collect()  # The last test's refusal holds its input, in a cycle.
    gc.freeze()
    before = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, before[1]))
    try:
        return (yield)
    except MemoryError as error:
        traceback.clear_frames(error.__traceback__)  # Or what it holds would fail the tests after it.
        raise
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)
