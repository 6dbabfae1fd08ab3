"""Saving a reader's method as a Python file, and loading it."""

import subprocess
import sys

import numpy as np
import pytest

from irislib import ArpSdh, ParameterError, RunLength
from irislib.course import load_variant, save_variant
from irislib.datasets import render

CELLS = """
import numpy as np
import scipy.stats
from functools import cache
from scipy.special import entr
from scipy.ndimage import uniform_filter1d as smooth
import irislib

REACH = 3
steps = np.arange(-255, 256)
steps[0] = 0
i = object()  # not the function's own i


@cache
def power(n):
    return 1 if n == 0 else 2 * power(n - 1)


def statistics(p_s, p_d, reach=REACH):
    i = np.arange(511)
    return {
        "near": np.array([row[abs(steps) < power(reach)].sum() for row in p_d]),
        "entropy": entr(smooth(p_s, 3).clip(0)).sum(axis=1) + scipy.stats.entropy(p_d, axis=1),
        "mean": p_s @ i,
    }


method = irislib.methods.Normalised(irislib.ArpSdh(6, colour=True, statistics=statistics))
"""


def written(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def test_a_saved_method_needs_nothing_of_the_process_that_saved_it(tmp_path):
    method = load_variant(written(tmp_path / "cells.py", CELLS))
    save_variant(method, tmp_path / "saved.py")
    (tmp_path / "cells.py").unlink()

    check = "\nfrom irislib.datasets import render\nprint(method.encode(*render(1, 1)).sum())"
    code = (tmp_path / "saved.py").read_text(encoding="utf-8") + check
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert np.float32(printed) == method.encode(*render(1, 1)).sum()


def test_a_loaded_method_can_be_saved_over_its_own_file_again_and_again(tmp_path):
    path = tmp_path / "saved.py"
    save_variant(load_variant(written(tmp_path / "cells.py", CELLS)), path)
    inner = load_variant(path).method
    for _ in range(2):
        save_variant(inner, path)
        assert np.array_equal(load_variant(path).encode(*render(1, 1)), inner.encode(*render(1, 1)))


def test_saving_again_loses_nothing_that_was_written_by_hand(tmp_path):
    path = tmp_path / "mine.py"
    for rings in (5, 6):
        save_variant(ArpSdh(rings), path)
        assert load_variant(path) == ArpSdh(rings)
    written(path, "edited")
    with pytest.warns(UserWarning, match="mine.yours-1.py"):
        save_variant(RunLength((8, 15)), path)
    assert load_variant(path) == RunLength((8, 15))
    with pytest.raises(ParameterError, match="there already"):
        save_variant(ArpSdh(), written(tmp_path / "theirs.py", "theirs"))


@pytest.mark.parametrize(
    ("cells", "named"),
    [
        ("how = lambda a, b: a", "lambda"),
        ("thing = object()\ndef how(a, b): return thing", "thing"),
        ("def make(n):\n    def inner(a, b): return n\n    return inner\nhow = make(1)", "inner"),
    ],
)
def test_what_cannot_be_saved_is_named(cells, named, tmp_path):
    text = f"import irislib\n{cells}\nmethod = irislib.ArpSdh(distance=how)"
    method = load_variant(written(tmp_path / "cells.py", text))
    with pytest.raises(ParameterError, match=named):
        save_variant(method, tmp_path / "saved.py")
    assert not (tmp_path / "saved.py").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "no Python file"),
        ("x = 1", "defines no `method`"),
        ("from irislib import ArpSdh as method", "defines no `method`"),
        ("x = 1\nmethod = np.zeros(3)", "line 2: NameError"),
        ("def f(:", "SyntaxError.*line 1"),
        ("import irislib\nmethod = irislib.ArpSdh(rings=1)", "line 2.*rings=1"),
    ],
)
def test_a_faulty_file_is_named(text, cause, tmp_path):
    if text:
        written(tmp_path / "mine.py", text)
    with pytest.raises(ParameterError, match=f"mine.py.*{cause}"):
        load_variant(tmp_path / "mine.py")


def test_a_variant_imports_the_files_beside_it_and_no_name_means_none(tmp_path):
    written(tmp_path / "my_rings.py", "RINGS = 5")
    text = "\ufeffimport irislib, my_rings\r\nmethod = irislib.ArpSdh(my_rings.RINGS)"
    assert load_variant(written(tmp_path / "mine.py", text)) == ArpSdh(5)
    assert load_variant("") is None
