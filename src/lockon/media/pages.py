"""The heading and style that lockon's HTML files share."""

from html import escape
from importlib.resources import files
from string import Template


def page(title: str, body: str) -> str:
    """A whole document. `title` is text, and `body` is HTML."""
    shell = Template((files("lockon.media") / "page.html").read_text(encoding="utf-8"))
    return shell.substitute(title=escape(title), body=body)
