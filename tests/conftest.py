"""Fixtures that every test may use."""

import functools
import gc
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing

import matplotlib
import pytest
from joblib import parallel_config
from playwright.sync_api import Browser, sync_playwright

from irislib import paths
from irislib.datasets import KNOWN, Dataset
from irislib.datasets.known import load_known
from irislib.runner.kernel import Kernel

matplotlib.use("Agg")
# Importing, compiling and plotting make many objects, and Python would keep scanning them.
gc.set_threshold(50_000)

# Read before any test points IRISLIB_DATA elsewhere.
REAL_DATA = paths.data_folder()


@pytest.fixture(scope="session", autouse=True)
def isolated_cache(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """Keep the tests out of the user's cache. They share one that starts empty."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IRISLIB_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def real_dataset() -> Callable[[str], Dataset]:
    """Load a real data set by name, or skip the test if this machine does not have it.

    ``ubiris-colour-sample`` loads as an incomplete copy of ``ubiris-colour``.
    """

    @functools.cache
    def load(name: str) -> Dataset:
        if not (REAL_DATA / name).is_dir():
            pytest.skip(f"the real images of {name} are not on this machine")
        return load_known(KNOWN[name.removesuffix("-sample")], REAL_DATA / name)

    return load


@pytest.fixture
def undrawn(monkeypatch: pytest.MonkeyPatch) -> None:
    """Leave figures blank, for a test that looks at no pixel. To paint them is slow."""
    monkeypatch.setattr("matplotlib.figure.Figure.draw", lambda *_: None)


@pytest.fixture
def one_thread() -> Iterator[None]:
    """On a small set, joblib would spend longer waiting for its threads than they work."""
    with parallel_config(n_jobs=1):
        yield


@pytest.fixture
def kernel() -> Iterator[Kernel]:
    """The runner's kernel, which starts with the first notebook that it executes."""
    with closing(Kernel()) as kernel:
        yield kernel


@pytest.fixture(scope="session")
def shared_kernel(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Kernel]:
    """One kernel with an empty data folder, since to import the libraries takes seconds."""
    with closing(Kernel()) as kernel:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("IRISLIB_DATA", str(tmp_path_factory.mktemp("no data")))
            kernel.start_kernel(extra_arguments=[])
        yield kernel


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    """Headless chromium from the PATH. Playwright starts it with no background networking."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
