"""Django builds the site on first use. It lives outside `portal.admin`, whose import registers pages on the site."""

from typing import Any

from django.http import HttpRequest
from django.urls import URLPattern, path
from unfold.sites import UnfoldAdminSite

# The rest of Django's own pages list or edit models by its permissions, which mean nothing here.
_STOCK_PAGES = {"login", "logout", "password_change", "password_change_done"}


class PortalSite(UnfoldAdminSite):
    def get_urls(self) -> list[Any]:
        from portal.admin import account, home, imports, summary

        stock = [url for url in super().get_urls() if not isinstance(url, URLPattern) or url.name in _STOCK_PAGES]
        own = {"": home.index, "queue/": home.queue, "search/": home.search, "import/": imports.imports}
        own |= {"account/": account.account, "visit/": summary.visit}
        return [path(route, self.admin_view(view), name=view.__name__) for route, view in own.items()] + stock

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        return []

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        from portal.admin import home

        context: dict[str, Any] = super().each_context(request)
        return context | home.frame(request) if self.has_permission(request) else context
