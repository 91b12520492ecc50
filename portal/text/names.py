"""What a project or a role may be called."""

import unicodedata

from django.utils.translation import gettext as _

from portal import limits
from portal.errors import Invalid
from portal.text.checks import require_line
from portal.text.spelling import fold

HUMAN = "human"
SYSTEM = "system"
# As a role's name in an address: every role of the project.
EVERYONE = "*"


def require_name(field: str, name: str) -> None:
    """A project's address or a role's name: one part of `project/role`."""
    require_line(field, name, limit=limits.NAME_CHARS)
    key = fold(name)
    if "/" in key or key in (".", ".."):
        raise Invalid.field(field, _("Use a plain name such as “shop”: no slash, and not “.” or “..”."))
    if key != key.strip() or any(unicodedata.category(char) in ("Cc", "Cf") for char in name):
        raise Invalid.field(field, _("Remove the invisible characters and the spaces at either end."))
    if key == EVERYONE:
        raise Invalid.field(field, _("“*” is reserved: shop/* means every role of shop."))
    if key in (HUMAN, SYSTEM):
        raise _reserved(field)


def require_display_name(field: str, name: str) -> None:
    require_line(field, name, limit=limits.NAME_CHARS, blank=True)
    if looks_reserved(name):
        raise _reserved(field)


def looks_reserved(name: str) -> bool:
    """People skim past punctuation and spaces, so `./human` poses as well as `human`."""
    return "".join(filter(str.isalnum, fold(name))) in (HUMAN, SYSTEM)


def _reserved(field: str) -> Invalid:
    return Invalid.field(field, _("“human” and “system” are reserved, so that no agent can pose as either."))
