"""The manual as a site: sphinx-build -c docs . build/site

The source folder is the repository, so a link is the same on the site as among the files.
"""

import inspect
import re
from functools import cached_property
from typing import Any

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.logging import getLogger

import roc_opt
import roc_opt.errors

PUBLIC_MODULES = (roc_opt, roc_opt.rates, roc_opt.population, roc_opt.errors)

project = html_title = "roc-opt"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/**.md"]
exclude_patterns = [".*", "build"]
myst_heading_anchors = 4

default_role = "literal"
autodoc_default_options = {"members": True, "inherited-members": True}
autodoc_typehints = "none"
napoleon_google_docstring = False
# Types such as "array of shape (rows,)" are prose, and must not be looked up as names.
napoleon_use_param = napoleon_use_rtype = False
napoleon_custom_sections = [("Attributes", "params_style")]
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_extra_path = ["site/index.html"]
html_copy_source = False
html_show_copyright = False


def add_navigation(app: Sphinx, page: str, source: list[str]) -> None:
    """The README's tables are the sidebar, so a page that they leave out is a warning."""
    if page == root_doc:
        manual = source[0].partition("\n## Manual\n")[2]
        for caption, rows in re.findall(r"^\| (.+) \| Contents \|\n((?:\|.*\n)+)", manual, re.M):
            links = re.findall(r"^\| \[(.+?)\]\((.+?)\)", rows, re.M)
            entries = "".join(f"{title} <{path}>\n" for title, path in links)
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}```\n"
    elif page == "docs/api/index":
        entries = "\n".join(re.findall(r"^\| \[.+?\]\((.+?)\)", source[0], re.M))
        source[0] += f"\n```{{toctree}}\n:hidden:\n\n{entries}\n```\n"


def skip_borrowed(app: Sphinx, what: str, name: str, member: Any, *rest: Any) -> bool | None:
    """Leave out the methods that come from scikit-learn and from Python's own types."""
    home = getattr(member, "__module__", None) or ""
    is_method = inspect.isroutine(member) and not isinstance(member, cached_property)
    return True if is_method and not home.startswith("roc_opt") else None


def check_every_name_is_described(app: Sphinx, env: BuildEnvironment) -> None:
    described = env.domains.python_domain.objects
    for module in PUBLIC_MODULES:
        for name in module.__all__:
            # Some errors are in two modules, and one entry serves.
            value = getattr(module, name)
            homes = [each for each in PUBLIC_MODULES if getattr(each, name, None) is value]
            if callable(value) and not any(f"{h.__name__}.{name}" in described for h in homes):
                getLogger(__name__).warning(f"{module.__name__}.{name} is on no page of docs/api/")


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_navigation)
    app.connect("autodoc-skip-member", skip_borrowed)
    app.connect("env-check-consistency", check_every_name_is_described)
