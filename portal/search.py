"""Finding words in text, whatever their language and letter case."""

from typing import Any, TypeVar

from django.db.models import F, Func, Model, Q, QuerySet, TextField
from django.db.models.lookups import Contains
from django.utils.translation import gettext as _

from portal import limits
from portal.errors import Invalid
from portal.text import fold

M = TypeVar("M", bound=Model)


class Folded(Func):
    """`text.fold` in SQL. SQLite's own LOWER and LIKE know only ASCII."""

    function = "portal_fold"
    output_field = TextField()


def teach_sqlite_to_fold(connection: Any, **kwargs: Any) -> None:
    if connection.vendor == "sqlite":
        connection.connection.create_function(Folded.function, 1, fold, deterministic=True)


def matching(queryset: QuerySet[M], words: str, *fields: str) -> QuerySet[M]:
    """The rows that have each of the words in any of the fields. Quotes and operators are plain text."""
    wanted = set(fold(words).split())
    if len(wanted) > limits.SEARCH_WORDS:
        raise Invalid.field("q", _("Search for at most %(limit)s words.") % {"limit": limits.SEARCH_WORDS})
    for word in wanted:
        queryset = queryset.filter(Q(*(Contains(Folded(F(field)), word) for field in fields), _connector=Q.OR))
    return queryset
