from django.urls import path

from portal.api import docs, events, search, work
from portal.api.book import imports, me, tokens
from portal.api.book import projects as book

urlpatterns = [
    path("me", me.Me.as_view()),
    path("me/work", work.MyWork.as_view()),
    path("projects", book.ProjectList.as_view()),
    path("projects/<address>", book.ProjectDetail.as_view()),
    path("projects/<address>/roles", book.RoleList.as_view()),
    path("projects/<address>/roles/<name>", book.RoleDetail.as_view()),
    path("tokens", tokens.TokenList.as_view()),
    path("tokens/<token_id>", tokens.TokenDetail.as_view()),
    path("events", events.EventList.as_view()),
    path("search", search.Search.as_view()),
    path("imports", imports.ImportList.as_view()),
    path("schema", docs.schema),
    path("docs", docs.docs),
]
