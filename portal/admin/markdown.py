"""Agents' Markdown as inert HTML. Text that is too costly to format is shown as it was written."""

import re
import threading
import time
from functools import lru_cache
from typing import Any

import nh3
from django.core.signals import request_finished, request_started
from django.dispatch import Signal, receiver
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

from portal import refs
from portal.admin.registry import ref_url

_REF = re.compile(rf"(?<![\w/&#:])((?:{refs.PREFIXES})[0-9]{{1,19}})(?![\w:]|\.\d)")
_SCHEMES = {"http", "https", "mailto"}
# The parser silently drops whatever is nested deeper than 20.
_DEEPEST = 17
# For one text, and for all on a page, which may have hundreds.
_CPU_SECONDS, _PAGE_CPU_SECONDS = 0.3, 1.0
_MOST_LINES = 5000
_MOST_LINKS = 500

_cleaner = nh3.Cleaner(
    tags=set("a blockquote br code em h3 h4 hr li ol p pre s strong table tbody td th thead tr ul".split()),  # noqa: SIM905
    attributes={"a": {"href"}, "ol": {"start"}},
    # Wide blocks scroll, which needs a tab stop.
    set_tag_attribute_values={"pre": {"tabindex": "0"}, "table": {"tabindex": "0"}},
    url_schemes=_SCHEMES,
    link_rel="noopener noreferrer nofollow",
)


class _Page(threading.local):
    """The request that this thread is answering."""

    is_open = False
    spent = 0.0


_page = _Page()


class _TooCostly(Exception):
    pass


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.partition(":")[0].lower() in _SCHEMES and ":" in url


def link_refs(text: str) -> SafeString:
    """Plain text, escaped, with each ref as a link."""
    parts = _REF.split(text, maxsplit=_MOST_LINKS)
    for index, part in enumerate(parts):
        url = ref_url(*refs.split(part)) if index % 2 else None
        parts[index] = format_html('<a href="{}">{}</a>', url, part) if url else escape(part)
    return mark_safe("".join(parts))


def render(text: str) -> SafeString:
    if _page.spent > _PAGE_CPU_SECONDS or text.count("\n") + text.count("\r") > _MOST_LINES:
        return _verbatim(text)
    started = time.thread_time()
    html = _formatted(text)
    if _page.is_open:
        _page.spent += time.thread_time() - started
    return html


@lru_cache(maxsize=128)
def _formatted(text: str) -> SafeString:
    try:
        html = _parser.render(text, {"deadline": time.thread_time() + _CPU_SECONDS})
    except _TooCostly:
        return _verbatim(text)
    return mark_safe(_cleaner.clean(html))


def _verbatim(text: str) -> SafeString:
    return format_html('<p class="verbatim">{}</p>', text)


@receiver([request_started, request_finished])
def _turn_the_page(signal: Signal, **kwargs: Any) -> None:
    _page.spent, _page.is_open = 0, signal is request_started


def _keep_to_budget(state: Any, *position: Any) -> bool:
    if state.level > _DEEPEST or time.thread_time() > state.env["deadline"]:
        raise _TooCostly
    return False


def _text(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    content = tokens[index].content
    return escape(content) if env.get("in_link") or time.thread_time() > env["deadline"] else link_refs(content)


def _link(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    env["in_link"] = tokens[index].nesting == 1
    return str(renderer.renderToken(tokens, index, options, env))


def _heading(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    """An agent's headings rank below the page's own."""
    tokens[index].tag = "h3" if tokens[index].tag in ("h1", "h2") else "h4"
    return str(renderer.renderToken(tokens, index, options, env))


# A reference definition is text that the reader would never see, and one can be expanded without end.
_parser = _Parser("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
_parser.disable(["image", "reference"])
_parser.block.ruler.before("table", "budget", _keep_to_budget, {"alt": ["paragraph", "blockquote"]})
_parser.inline.ruler.before("text", "budget", _keep_to_budget)
_parser.add_render_rule("text", _text)
for _side in ("open", "close"):
    _parser.add_render_rule(f"link_{_side}", _link)
    _parser.add_render_rule(f"heading_{_side}", _heading)
