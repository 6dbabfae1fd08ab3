"""Sphinx's settings. build.py gathers the pages."""

from importlib import metadata

from sphinx.application import Sphinx

project = html_title = "irislib"
release = metadata.version(project)
author = "the irislib contributors"

extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx-mathjax-offline"]

exclude_patterns = ["originals"]  # the notebooks as a reader downloads them
nb_execution_mode = "off"
nb_render_markdown_format = "myst"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
# MathJax's menu offers renderers and speech rules that it would have to fetch.
mathjax3_config = {"options": {"enableMenu": False}}

default_role = "code"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
napoleon_use_ivar = True
napoleon_use_param = False
napoleon_use_rtype = False
add_module_names = False
toc_object_entries_show_parents = "hide"

html_theme = "sphinx_book_theme"
html_theme_options = {
    "navbar_persistent": [],  # the side bar has a search field already
    "use_download_button": False,
    "use_fullscreen_button": False,
}
html_context = {"default_mode": "auto"}
html_static_path = ["book.css"]
html_css_files = ["book.css"]
html_copy_source = False
html_show_copyright = False
html_domain_indices = html_use_index = False


def is_bare_field(_app: Sphinx, _kind: str, _name: str, member: object, *_: object) -> bool | None:
    """Skip a named tuple's fields, whose docstrings only give their positions."""
    return str(member.__doc__).startswith("Alias for field") or None


def setup(app: Sphinx) -> None:
    app.connect("autodoc-skip-member", is_bare_field)
