from django import template
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from runs.calls import Call
from runs.invisible import SPELLED, spelled_out
from runs.models import PermissionRequest

register = template.Library()


@register.filter
def call_of(request: PermissionRequest) -> Call:
    return Call(kind=request.kind, title=request.title, text=request.text, folder=request.folder)


@register.filter
def marked(shown: str) -> SafeString:
    """Highlights what was spelled out."""
    return mark_safe(SPELLED.sub(r"<mark>\g<0></mark>", escape(shown)))


@register.filter
def spelled(text: str) -> SafeString:
    return marked(spelled_out(text))


@register.filter
def spelled_lines(text: str) -> SafeString:
    return marked(spelled_out(text, keep="\n"))
