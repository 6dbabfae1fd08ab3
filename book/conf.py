"""Sphinx's settings. build.py gathers the pages."""

import inspect
import os
import re
from importlib import metadata
from pathlib import Path
from types import UnionType
from typing import Any, Union, get_args, get_origin

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util.nodes import make_refnode
from sphinx.util.typing import stringify_annotation

import irislib
from irislib.datasets import KNOWN

project = html_title = "irislib"
release = metadata.version(project)
author = "the irislib contributors"

# GitHub's workflows say which repository they run in. Anywhere else, the book stands alone.
repository = ""
if name := os.environ.get("GITHUB_REPOSITORY"):
    repository = f"{os.environ.get('GITHUB_SERVER_URL', 'https://github.com')}/{name}"
wheel = f"{project}-{release}-py3-none-any.whl"
install = f"%pip install git+{repository}" if repository else f"%pip install {wheel}"

extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx-mathjax-offline"]

exclude_patterns = ["originals"]  # the notebooks as a reader downloads them
nb_execution_mode = "off"
nb_render_markdown_format = "myst"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
# MathJax's menu offers renderers and speech rules that it would have to fetch.
mathjax3_config = {"options": {"enableMenu": False}}

default_role = "py:obj"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
napoleon_custom_sections = [("Attributes", "params_style")]  # several may share a line
napoleon_use_param = False
napoleon_use_rtype = False
add_module_names = False
toc_object_entries_show_parents = "hide"

html_theme = "sphinx_book_theme"
html_theme_options = {
    "navbar_persistent": [],  # the side bar has a search field already
    "use_download_button": False,
    "use_fullscreen_button": False,
    "footer_content_items": ["install.html"],
}
if repository:
    html_theme_options |= {
        "repository_url": repository,
        "repository_branch": "main",
        "use_repository_button": True,
        "launch_buttons": {
            "colab_url": "https://colab.research.google.com",
            "binderhub_url": "https://mybinder.org",
            "notebook_interface": "jupyterlab",
        },
    }
templates_path = ["templates"]
html_context = {"default_mode": "auto", "install": install}
html_static_path = ["book.css"]
html_css_files = ["book.css"]
html_search_scorer = str(Path(__file__).with_name("scorer.js"))
html_copy_source = False
html_show_copyright = False
html_domain_indices = html_use_index = False


def is_bare_field(_app: Sphinx, _kind: str, _name: str, member: object, *_: object) -> bool | None:
    """Skip a named tuple's fields, whose docstrings only give their positions."""
    return str(member.__doc__).startswith("Alias for field") or None


def add_return_type(
    _app: Sphinx, kind: str, _name: str, member: Any, _options: object, signature: str, _: object
) -> tuple[str, str] | None:
    """End a signature with what is returned, which Sphinx links. Other types would crowd it."""
    if kind not in ("function", "method"):
        return None
    return signature, short_type(inspect.signature(member).return_annotation)


def short_type(annotation: Any) -> str:
    """A type as Sphinx writes it, without an array's shape and kind of number."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return " | ".join(map(short_type, parts))
    if getattr(origin, "__name__", "").lower() == "ndarray":
        return "ndarray"
    if origin in (tuple, list, dict):
        return f"{origin.__name__}[{', '.join(map(short_type, parts))}]"
    return stringify_annotation(annotation, "smart")


def hide_colon(_app: Sphinx, kind: str, *rest: Any) -> None:
    """Napoleon would take what stands before a colon in such a summary for a type."""
    if kind in ("property", "attribute", "data") and (lines := rest[-1]):
        lines[0] = lines[0].replace(":", "\0")


def restore_colon(_app: Sphinx, *rest: Any) -> None:
    rest[-1][:] = [line.replace("\0", ":") for line in rest[-1]]


def link_public_names(_app: Sphinx, *rest: Any) -> None:
    name = re.compile(rf"``(?:irislib\.)?({'|'.join(irislib.__all__)})``")
    rest[-1][:] = [name.sub(r":py:obj:`~irislib.\1`", line) for line in rest[-1]]


def widen_long_cells(_app: Sphinx, page: nodes.document, _name: str) -> None:
    for cell in page.findall(nodes.entry):
        cell["classes"] += ["prose"] * (len(cell.astext()) > 40)


def link_by_last_name(app: Sphinx, _env: object, node: Any, text: Any) -> Any:
    """Link a class or function to its page, whichever module it was named from."""
    target = node["reftarget"]
    if node["refdomain"] != "py" or ("." in target and not target.startswith("irislib.")):
        return None
    last = f".{target.rpartition('.')[2]}"
    for name, found in app.env.domains["py"].objects.items():
        named = found.objtype == "class" or (found.objtype == "function" and "_" in last)
        if name.endswith(last) and named:
            return make_refnode(app.builder, node["refdoc"], found.docname, found.node_id, text)
    return None


def index_terms(app: Sphinx, page: nodes.document) -> None:
    """Index the glossary's terms and the sets' names. The search puts such entries first."""
    name = app.env.docname
    for section in page.findall(nodes.section):
        title = section[0].astext()
        if name == "docs/glossary":
            terms = {term.strip() for term in re.split(r"[(),]", title)} - {""}
        elif name == "docs/datasets" and title == "The known sets":
            terms = {*KNOWN, *(re.split(r"[-\d]", known)[0] for known in KNOWN)}
        else:
            continue
        entries = [("single", term, section["ids"][0], "main", None) for term in sorted(terms)]
        section.append(addnodes.index(entries=entries))


def setup(app: Sphinx) -> None:
    app.connect("autodoc-skip-member", is_bare_field)
    app.connect("autodoc-process-signature", add_return_type)
    app.connect("autodoc-process-docstring", hide_colon, priority=100)
    app.connect("autodoc-process-docstring", restore_colon, priority=900)
    app.connect("autodoc-process-docstring", link_public_names)
    app.connect("doctree-read", index_terms)
    app.connect("doctree-resolved", widen_long_cells)
    app.connect("missing-reference", link_by_last_name)
