import re

from django import template
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext

from portal.text.printed import INVISIBLE, spelled_out, without_codes
from tasks.models.changes import RUNNER_GONE, RUNNER_SILENT

register = template.Library()


@register.filter
def visible(text: str) -> SafeString:
    """A line or a path, in which no character hides or reorders another."""

    def mark(found: re.Match[str]) -> str:
        return found[0] if (spelled := spelled_out(found[0])) == found[0] else f"<mark>{spelled}</mark>"

    line = INVISIBLE.sub(mark, escape(text.removesuffix("\r"))).replace("\n", "<mark>\\n</mark>")
    return mark_safe(line + '<span class="cr"></span>' * text.endswith("\r"))


@register.filter
def visible_lines(output: str) -> SafeString:
    return mark_safe("\n".join(map(visible, without_codes(output).split("\n"))))


@register.filter
def in_the_portals_words(cause: str) -> str:
    """Empty if it is a runner's."""
    return gettext(cause) if cause in (RUNNER_GONE, RUNNER_SILENT) else ""
