"""Gather the notebooks, the manual and the docstrings, and have Sphinx make a site of them.

The pages keep the places that they have in the repository, so that their links work in both.
"""

import importlib
import inspect
import pkgutil
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from string import Template
from types import ModuleType

import nbformat
from nbformat.v4 import new_markdown_cell
from sphinx.cmd.build import build_main
from sphinx.pycode import ModuleAnalyzer

import irislib
from irislib import paths
from irislib.course.exercises import POINTER_TO_SOLUTIONS, solutions
from irislib.files import atomic_write, files_below
from irislib.output import Output
from irislib.papers import all_papers
from irislib.runner.plan import series
from irislib_jupyter import CAPTION

BOOK = Path(__file__).resolve().parent
ROOT = BOOK.parent

_SETTINGS = runpy.run_path(str(BOOK / "conf.py"))
REPOSITORY, WHEEL, INSTALL = (_SETTINGS[name] for name in ("repository", "wheel", "install"))

DOWNLOAD = """\
{{download}}`Download this notebook <../originals/{}>`.
To run it, [get irislib](../downloads.md) and install it with `{}`."""
SOLUTION = """\
<details class="solution"><summary>Solution</summary>

```python
{}
```

</details>"""
EXPLORER = """\
```{note}
This is a still picture. To use its controls, run all the cells, in `irislib lab` or any Jupyter.
```"""


def chapter(path: Path) -> str:
    """A notebook with a download, its solutions folded in, and a note under each explorer."""
    notebook, worked, cells = nbformat.read(path, as_version=4), iter(solutions(path)), []
    heading = ""
    for before, cell in zip([None, *notebook.cells], notebook.cells, strict=False):
        cells.append(cell)
        if before is None:
            cells.append(new_markdown_cell(DOWNLOAD.format(path.name, INSTALL)))
        elif "exercise" in before.metadata.get("tags", []):
            cell.outputs = []  # they say only that the exercise is not answered yet
            cells.append(new_markdown_cell(SOLUTION.format(next(worked))))
        if cell.cell_type == "markdown":
            cell.source = POINTER_TO_SOLUTIONS.sub("", cell.source)
            heading = [heading, *re.findall(r"(?m)^#+ (.*)", cell.source)][-1]
            continue
        for data in (output.get("data", {}) for output in cell.outputs):
            if "text/html" in data:  # only a long cell of a table may wrap
                data["text/html"] = re.sub(
                    "<td>(?=[^<]{40})", '<td class="prose">', data["text/html"]
                )
        cell.metadata.mystnb = {"image": {"alt": f"A figure of the section “{heading}”"}}
        if any(output.get("data", {}).get("text/plain") == CAPTION for output in cell.outputs):
            cells.append(new_markdown_cell(EXPLORER))
        elif heading == "What we found" and "say(" in cell.source:
            cell.metadata.tags = ["hide-input"]  # the prose would be there twice
    notebook.cells = cells
    return nbformat.writes(notebook)


def api_pages() -> dict[str, str]:
    """A page for each public module. A name is described on the first page that exports it."""
    found = pkgutil.walk_packages(irislib.__path__, "irislib.")
    names = sorted(each.name for each in found if not each.name.endswith("__main__"))
    modules = [irislib, *map(importlib.import_module, names)]
    exported = {id(getattr(m, name)) for m in modules for name in vars(m).get("__all__", ())}
    pages, homes = {}, {id(module): module.__name__ for module in modules}
    for module in (m for m in modules if hasattr(m, "__all__") or id(m) in exported):
        title, entries, elsewhere = module.__name__, [], []
        for name in sorted(vars(module).get("__all__", ()), key=str.lower):
            home = homes.setdefault(id(getattr(module, name)), f"{title}.{name}")
            if home == f"{title}.{name}" and not inspect.ismodule(getattr(module, name)):
                entries.append(api_entry(name, getattr(module, name), modules))
            else:
                elsewhere.append(f":py:obj:`{name} <{home}>`")
        automodule = f".. automodule:: {title}" + "\n   :members:" * (not entries)
        also = f"It also exports {', '.join(elsewhere)}." * bool(elsewhere)
        heading = f"{title}\n{'=' * len(title)}"
        pages[f"api/{title}.rst"] = "\n\n".join([heading, automodule, also, *entries])
    return pages


def api_entry(name: str, value: object, modules: list[ModuleType]) -> str:
    """The directive for one name. autodoc alone misses the docstring of an imported constant."""
    if inspect.isclass(value):
        return f".. autoclass:: {name}\n   :members:"
    if inspect.isroutine(value):
        return f".. autofunction:: {name}"
    holders = (module.__name__ for module in modules if vars(module).get(name) is value)
    docs = (ModuleAnalyzer.for_module(each).find_attr_docs().get(("", name)) for each in holders)
    return "\n   ".join([f".. py:data:: {name}\n", *next(filter(None, docs), [])])


def verdicts() -> str:
    """Each paper's verdict on the reference run."""
    judged = (paper.verdict() for paper in all_papers())
    return "\n\n".join(verdict.headline() for verdict in judged)


def recorded_files() -> str:
    """A page from which to download the tables of the reference run."""
    names = [name for name in files_below(paths.REFERENCE) if not name.endswith(".png")]
    links = "".join(f"- [{name}](reference/{name})\n" for name in names)
    return f"# The recorded files\n\n[The results](../docs/results.md) come from these.\n\n{links}"


def downloads(source: Path, uv: str) -> None:
    """Put the package, the notebooks and the page that offers them in `source`."""
    subprocess.check_call([uv, "--quiet", "build", "--wheel", "--out-dir", source, ROOT])
    with zipfile.ZipFile(source / "irislib-notebooks.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, path in files_below(paths.NOTEBOOKS).items():
            archive.write(path, f"irislib-notebooks/{name}")
    page = (BOOK / "downloads.md").read_text(encoding="utf-8")
    repository = f"The source code is at <{REPOSITORY}>." * bool(REPOSITORY)
    page = Template(page).substitute(wheel=WHEEL, install=INSTALL, repository=repository)
    atomic_write(source / "downloads.md", page.encode())


def gather(source: Path) -> None:
    """Put every other page, and every file that one links to, in `source`."""
    for folder in ("docs", "results/reference"):
        shutil.copytree(ROOT / folder, source / folder)
    for file in ("CHANGELOG.md", "CITATION.cff", "LICENSE", "book/index.md"):
        shutil.copy(ROOT / file, source)
    pages = api_pages() | {"results/reference.md": recorded_files(), "verdicts.txt": verdicts()}
    for path in paths.NOTEBOOKS.glob("*.md"):
        pages[f"notebooks/{path.name}"] = path.read_text(encoding="utf-8")
    for path in series():
        pages[f"notebooks/{path.name}"] = chapter(path)
        pages[f"originals/{path.name}"] = path.read_text(encoding="utf-8")
    for name, text in pages.items():
        atomic_write(source / name, text.encode())


def render(source: Path, site: Path) -> bool:
    """Run Sphinx, and say whether it had nothing to warn of."""
    options = ["--quiet", "--fail-on-warning", "--conf-dir", str(BOOK)]
    return build_main([*options, str(source), str(site)]) == 0


def main(out: str, uv: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        source, site = Path(scratch, "source"), Path(scratch, "site")
        gather(source)
        downloads(source, uv)
        if not render(source, site):
            sys.exit("The book was not written. Mend what Sphinx reports above.")
        output = Output.at(out)
        files = files_below(site)
        output.claim(files)
        for name, path in files.items():
            output.write(name, path.read_bytes())
        output.remove_all_but(files)
    print(f"Book: {output.folder / 'index.html'}")


if __name__ == "__main__":
    main(*sys.argv[1:])
