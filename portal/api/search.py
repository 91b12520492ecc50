import re
from typing import Any

from rest_framework import serializers

from portal import limits
from portal.api.lists import url_after
from portal.api.serializers import Input, Line, Output, Text
from portal.api.views import ApiView, operation
from portal.errors import Invalid
from portal.selectors import search
from portal.text.checks import require_text

_CURSOR_PART = r"([a-z-]+):([0-9]{1,18})"


class SearchQuery(Input):
    q = Line(help_text="Words, all of which must occur; or a ref or a number.")
    kind = Text(required=False, help_text="`project`, `letter`, `confirmation`, `task`, `memory` or `evidence`.")
    limit = serializers.IntegerField(min_value=1, max_value=limits.PAGE, default=limits.DEFAULT_PAGE)
    cursor = Text(required=False, help_text="From `next`.")


class HitSerializer(Output):
    kind = Text()
    id = serializers.IntegerField()
    ref = Text(help_text="For a project, its address. For evidence, its candidate's.")
    title = Text()
    excerpt = Text()
    matched_in = Text(allow_null=True, help_text="A field, or `report`, `note`, `remark` or `file`.")
    status = Text(allow_null=True)
    created_at = serializers.DateTimeField()


class HitPageSerializer(Output):
    results = HitSerializer(many=True)
    nearest = HitSerializer(many=True, help_text="Only when nothing has all the words: what has some of them.")
    next = Text(allow_null=True)


class Search(ApiView):
    @operation("search", who="any", takes=SearchQuery, gives=HitPageSerializer)
    def get(self, q: str, limit: int, kind: str = "", cursor: str = "") -> dict[str, Any]:
        """Find words in everything that you may see, newest first. Searching changes nothing."""
        require_text("q", q, limit=limits.LINE_CHARS)
        if kind and kind not in search.KINDS:
            raise Invalid.field("kind", f"Use one of: {', '.join(search.KINDS)}.")
        if cursor and not re.fullmatch(f"{_CURSOR_PART}(,{_CURSOR_PART}){{0,20}}", cursor):
            raise Invalid.field("cursor", "Follow the URL in `next`.")
        before = {name: int(pk) for name, pk in re.findall(_CURSOR_PART, cursor)}
        kinds = [kind] if kind else [*search.KINDS]
        hits, after = search.search(self.actor, q, kinds=kinds, limit=limit, before=before)
        nearest = [] if hits or cursor else search.nearest(self.actor, q, kinds=kinds, limit=limit)
        following = after and url_after(self.request, ",".join(f"{name}:{pk}" for name, pk in after.items()))
        return {"results": hits, "nearest": nearest, "next": following}
