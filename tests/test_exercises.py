"""The answer checks. `make nbval` tries the worked solutions."""

import linecache

import nbformat
import numpy as np
import pandas as pd
import pytest

import irislib
from irislib.course import load_all
from irislib.course.answers import EXERCISES, close
from irislib.course.exercises import CORRECT, UNANSWERED, WRONG, check, solutions
from irislib.datasets import render
from irislib.methods import NearestNeighbour
from irislib.paths import NOTEBOOKS


class OneHistogram:
    def encode(self, image, eye):
        return np.histogram(image[eye.mask], 4, (0, 255))[0]

    enrol = staticmethod(NearestNeighbour.fit)


PLAUSIBLE_MISTAKES = {
    "00.1": lambda radius, before, after: radius + after - before,
    "00.2": 0.5,
    "01.1": 20 * 6 * 5,
    "01.2": lambda picture: picture / picture.max(),
    "02.1": 25,
    "02.2": lambda responses, threshold: np.argmax(responses[:6]),
    "02.3": 0.9,
    "03.1": 77.5 / 22.5,
    "03.2": lambda a, b: abs(a.mean() - b.mean()),
    "03.3": 97.5,
    "04.1": 2.4,
    "04.2": lambda table: table["contrast"],
    "04.3": 6 * 18 * 3 * 7,
    "04.4": lambda p_s, p_d: dict.fromkeys([*"abcdefg", "dissimilarity"], p_d @ range(-255, 256)),
    "05.1": 100,
    "05.2": lambda ranks: (ranks <= 4).mean(),
    "05.3": [0.5] * 20,
    "06.1": 49,
    "06.2": 1,
    "06.3": 380,
    "06b.1": 100 / 130,
    "07.1": 28 / 20,
    "07.2": lambda n: (n - 1) / n**0.5,
    "07.3": irislib.RunLength(range(1, 17)),
    "07b.1": 450,
    "07b.2": 0.0023,
    "07c.1": 0.8,
    "08.1": 1,
    "08.2": 10 / 512,
    "08.3": OneHistogram(),
    "08b.1": 0.06,
    "08b.2": lambda impostors, fmr: np.quantile(impostors, fmr),
    "08c.1": lambda image, eye, level: image + level,
    "08c.2": irislib.IrisCode(),
    "09.1": r"P(?P<person>\d+)-(?P<side>left|right)-visit(?P<session>\d)-(?P<shot>\d+)",
    "09.2": lambda data: data.subset(range(12)),
    "10.1": lambda data: [(data.samples["shot"] == 1, data.samples["shot"] > 1)],
    "10.2": 1000,
    "10b.1": 0.1,
    "10b.2": 100 / 1000,
}


def context(exercise):
    data = irislib.load_dataset("synthetic")
    if exercise in ("01.1", "03.3", "07.3", "08.3", "08c.2", "09.2", "10.1"):
        return [data]
    table = pd.DataFrame({"variance": [3.0], "correlation": 1.0, "contrast": 2.0})
    return {"02.3": render(3, 1), "04.2": [table]}.get(exercise, [])


@pytest.mark.parametrize("exercise", EXERCISES)
def test_a_plausible_mistake_is_wrong_and_a_stub_is_unanswered(exercise, capsys):
    check(exercise, PLAUSIBLE_MISTAKES[exercise], *context(exercise))
    printed = capsys.readouterr().out
    assert printed.startswith(WRONG) and EXERCISES[exercise][1] in printed
    is_function = callable(PLAUSIBLE_MISTAKES[exercise])
    check(exercise, (lambda *_: ...) if is_function else ..., *context(exercise))
    assert capsys.readouterr().out.strip() == UNANSWERED


def test_a_mist_that_ignores_its_level_is_wrong(capsys):
    check("08c.1", lambda image, eye, level: np.round(0.6 * image + 0.4 * 255).astype(np.uint8))
    assert capsys.readouterr().out.startswith(WRONG)


def test_sensible_rounding_is_right():
    assert all(close(answer, 23.419) for answer in (23, 23.4, 23.42, np.float32(23.419)))
    assert all(close(answer, 0.0390625) for answer in (0.039, 0.0391))
    assert not any(close(answer, 23.419) for answer in (20, 24, 23.2, "23", float("nan")))


def test_parameters_may_have_any_name_and_an_error_shows_the_readers_line(capsys):
    check("07.2", lambda count: np.sqrt(count - 1))
    assert capsys.readouterr().out.strip() == CORRECT
    source = "def first_peak(values, limit):\n    return np.max(values[:0])\n"
    linecache.cache["<cell>"] = (len(source), None, source.splitlines(True), "<cell>")
    cell = {"np": np}
    exec(compile(source, "<cell>", "exec"), cell)
    check("02.2", cell["first_peak"])
    assert "`return np.max(values[:0])` raised ValueError" in capsys.readouterr().out


def test_a_single_name_is_one_data_set():
    assert [data.name for data in load_all("synthetic")] == ["synthetic"]


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_every_notebook_has_exercises_and_a_solution_for_each(path):
    cells = nbformat.read(path, as_version=4).cells
    stubs = [cell for cell in cells if "exercise" in cell.metadata.get("tags", [])]
    assert len(stubs) == len(solutions(path)) > 0
