"""Sphinx's settings for the book. Nothing on its pages comes from another host."""

project = html_title = "skiplab"
copyright = "The skiplab authors"
extensions = ["myst_nb", "sphinx.ext.githubpages"]  # Otherwise GitHub would drop `_static`.
exclude_patterns = ["extra", "static"]

nb_execution_mode = "off"
nb_render_markdown_format = "myst"
myst_enable_extensions = ["dollarmath"]
suppress_warnings = ["myst.header"]  # A lesson may go from its title straight to an exercise.
mathjax_path = "mathjax.js"

html_theme = "furo"
html_static_path = ["static"]
html_extra_path = ["extra"]
html_css_files = ["book.css"]
html_js_files = ["saving.js", "guessing.js"]
html_copy_source = html_use_index = False
# A browser will not fetch a page's text for a summary from a plain folder.
html_show_search_summary = False
smartquotes = False  # Otherwise a claim about --only would show a dash.
