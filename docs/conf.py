"""Sphinx settings for `make docs`.

The source folder is the repository's root, so that one relative link works both in the site and
in a code host's view of the Markdown.
"""

from sphinx.ext.napoleon import GoogleDocstring

project = "Negotiation Arena"
root_doc = "docs/index"
include_patterns = [
    "CHANGELOG.md",
    "README.md",
    "docs/**",
    "examples/*/README.md",
    "protocol_specs/*.md",
]

extensions = ["myst_parser", "sphinx.ext.autodoc"]
myst_heading_anchors = 4
default_role = "code"  # docstrings mark code with single backticks, as Markdown does
highlight_language = "text"
autodoc_member_order = "bysource"
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented"

html_theme = "furo"
html_title = project
html_show_copyright = False
html_copy_source = False


def read_google_style(app, what, name, obj, options, lines):
    """Napoleon's own hook would take the words before a colon for an attribute's type."""
    if what in ("class", "exception", "function", "method"):
        lines[:] = GoogleDocstring(lines).lines()


def setup(app):
    app.connect("autodoc-process-docstring", read_google_style)
