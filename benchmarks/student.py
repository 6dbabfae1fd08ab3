"""Notebook 04's last exercise: add a statistic, restart, and reach Table V for it on UPOL."""

import tempfile
from contextlib import closing
from pathlib import Path

import nbformat

from benchmarks.timing import Row, duration, empty_cache, seconds
from irislib import load_dataset
from irislib.course.exercises import solutions
from irislib.paths import NOTEBOOKS
from irislib.runner.kernel import Kernel

FEATURIZE = NOTEBOOKS / "04_featurize.ipynb"
TABLES = NOTEBOOKS / "06_compare_to_paper.ipynb"


def student(quick: bool) -> list[Row]:
    """Each notebook has a new kernel. The cache starts empty, and the loops are compiled."""
    dataset = "synthetic" if quick else "upol"
    load_dataset(dataset)  # stops here if it is absent
    with tempfile.TemporaryDirectory() as folder, empty_cache():
        variant = Path(folder, "my_variant.py")
        solved = nbformat.read(FEATURIZE, as_version=4)
        stubs = [cell for cell in solved.cells if "exercise" in cell.metadata.get("tags", [])]
        for stub, solution in zip(stubs, solutions(FEATURIZE), strict=True):
            stub.source = solution
        solved.cells[-1].source = solved.cells[-1].source.replace('""', repr(str(variant)))
        tables = nbformat.read(TABLES, as_version=4)
        fifth = next(n for n, cell in enumerate(tables.cells) if 'report("V",' in cell.source)
        del tables.cells[fifth + 1 :]

        def run(notebook: nbformat.NotebookNode, **parameters: object) -> None:
            nbformat.write(notebook, path := Path(folder, "notebook.ipynb"))
            with closing(Kernel()) as kernel:
                if failure := kernel.execute(path, path, parameters):
                    raise failure

        time = seconds(lambda: run(solved))
        time += seconds(lambda: run(tables, datasets=[dataset], variant=variant))
    work = f"A student's eighth statistic, from notebook 04 to Table V, on {dataset}"
    return [Row(work, duration(time), "", time, " s", at_most=90)]


def notebooks_statistics() -> object:
    """Table I in NumPy, as notebook 04 defines it."""
    names: dict[str, object] = {}
    exec("import numpy as np", names)
    for cell in nbformat.read(FEATURIZE, as_version=4).cells:
        if cell.source.startswith(("def row_sums", "def statistics")):
            exec(cell.source, names)
    return names["statistics"]
