"""Has plain ``pytest --nbval`` run the notebooks as they were saved: with no real data set."""

import tempfile

import pytest

_EMPTY = tempfile.TemporaryDirectory()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    with pytest.MonkeyPatch.context() as patch:
        if item.path.suffix == ".ipynb":  # its kernel starts now, and takes this environment
            patch.setenv("IRISLIB_DATA", _EMPTY.name)
            patch.setenv("IRISLIB_HEADLESS", "1")
        return (yield)


def pytest_unconfigure():
    _EMPTY.cleanup()
