"""Self-contained pages: no server, no network, and every value escaped."""

import re
from functools import cache
from typing import Any

import jinja2
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin

from grader.render import as_svg
from grader.render.safe import printable

_FUNCTION = re.compile(r"<m[io]>(ln|log|exp|(?:arc)?(?:sin|cos|tan)h?|det|max|min)</m[io]>")


def render(template: str, **values: Any) -> str:
    return _environment().get_template(f"{template}.html").render(values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("grader.render"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
    )
    environment.filters["svg"] = as_svg.render
    environment.filters["markdown"] = _markdown
    environment.filters["numbered"] = _numbered
    environment.filters["points"] = lambda score: "?" if score is None else f"{round(score, 2):g}"
    return environment


@cache
def _markdown(text: str) -> Markup:
    """An author's text. Browsers typeset MathML themselves, so a page needs no script or font."""

    def mathml(tex: str, options: dict[str, Any]) -> str:
        markup = convert(tex, display="block" if options["display_mode"] else "inline")
        # latex2mathml takes these for variables, which get no space around them.
        markup = markup.replace("<mi>&#x0007E;</mi>", "<mo>∼</mo>")
        return _FUNCTION.sub(r'<mo lspace="0.15em" rspace="0.15em">\1</mo>', markup)

    parser = MarkdownIt("commonmark", {"html": False}).use(
        dollarmath_plugin, renderer=mathml, allow_digits=False, double_inline=True
    )
    return Markup(parser.render(text))


def _numbered(code: str) -> Markup:
    """The items of an ordered list, one for each line."""
    lines = str(Markup.escape(printable(code.rstrip()))).replace("\n", "</pre><li><pre>")
    return Markup(f"<li><pre>{lines}</pre>")


def _visible(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
