"""Django builds the site on first use. It lives outside `portal.admin`, whose import registers pages on the site."""

from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.urls import URLPattern, path, reverse
from django.utils.translation import gettext as _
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

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        """After a login that ended under a form, go back to that form's page: a button's own address shows nothing."""
        guarded = super().admin_view(view, cacheable)

        @wraps(guarded)
        def back_to_the_form(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            from portal.admin.redirects import local

            if request.POST and not self.has_permission(request) and view != self.logout:
                messages.warning(request, _("Your login had ended, so nothing was sent. Send it again."))
                page = local(request, request.headers.get("Referer")) or request.get_full_path()
                return HttpResponseRedirect(reverse("admin:login", query={"next": page}))
            response: HttpResponseBase = guarded(request, *args, **kwargs)
            return response

        return back_to_the_form

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> HttpResponseBase:
        from portal.admin.repeats import mark_taken

        response: HttpResponseBase = super().password_change(request, extra_context)
        return mark_taken(request, response) if "Location" in response.headers else response

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        return []

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        from portal.admin import home

        context: dict[str, Any] = super().each_context(request)
        return context | home.frame(request) if self.has_permission(request) else context
