"""The two ways to give a `PortalAdmin` another URL. Either is named `admin:<app>_<model>_<method>`.

When the route has `<int:pk>`, the method gets that object, loaded through `visible`: anyone else's is a 404.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponseBase, HttpResponseNotAllowed, HttpResponseRedirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext as _

from portal import limits
from portal.actors import Actor
from portal.admin import unsent
from portal.admin.forms import add_refusal, in_words
from portal.admin.redirects import came_from, local
from portal.admin.repeats import act_once, draft_of, mark_taken
from portal.errors import Refusal

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


class Done(NamedTuple):
    """What to tell the person, and where to go unless the form names a `next`."""

    message: "StrOrPromise"
    url: str | None = None


class Route(NamedTuple):
    pattern: str
    view: Callable[..., HttpResponseBase]


def actor_of(request: HttpRequest) -> Actor:
    assert isinstance(request.user, User)
    return Actor(user=request.user)


def page(pattern: str) -> Callable[[Callable[..., HttpResponseBase]], Route]:
    """`def method(self, request, [obj])` returns a response, usually `self.render` or `self.form_page`."""
    return lambda method: Route(pattern, method)


def action(
    pattern: str, *, form: type[forms.Form] = forms.Form, adds: bool = False
) -> Callable[[Callable[..., str | Done]], Route]:
    """A POST from a button. `def method(self, actor, [obj], **cleaned_data)` calls a service and returns a message.

    The person goes on to the form's `next`, or `Done.url`, or back to the page they were on. After a `Refusal` they go
    back and read why, and what they typed is in its form again, or in a box above if that form is gone.

    Sent twice, it acts once. Say `adds` if doing it again would make a second of something: see `repeats`.
    """

    def decorate(method: Callable[..., str | Done]) -> Route:
        def view(self: Any, request: HttpRequest, *subject: Any, **parts: Any) -> HttpResponseBase:
            if request.method != "POST":
                return HttpResponseNotAllowed(["POST"], render_to_string("405.html"))
            back = came_from(request) or reverse("admin:index")
            filled = form(request.POST, request.FILES)

            def act() -> HttpResponseBase:
                result = method(self, actor_of(request), *subject, **parts, **filled.cleaned_data)
                return go_on(request, result, otherwise=back)

            if filled.is_valid():
                try:
                    return act_once(request, filled, act, adds=adds)
                except Refusal as refusal:
                    add_refusal(filled, refusal)
            messages.error(request, in_words(filled))
            tell_of_files(request)
            return unsent.keep(request, filled, HttpResponseRedirect(back))

        vars(view).update(vars(method))  # Such as the limit that `takes_body` set.
        return Route(pattern, view)

    return decorate


def go_on(request: HttpRequest, result: str | Done, *, otherwise: str) -> HttpResponseBase:
    done = result if isinstance(result, Done) else Done(result)
    messages.success(request, str(done.message))
    return mark_taken(request, HttpResponseRedirect(local(request, request.POST.get("next")) or done.url or otherwise))


def tell_of_files(request: HttpRequest) -> None:
    """For a form that comes back. With a draft, drafts.js names them beside their field."""
    names = [str(file.name) for field in request.FILES for file in request.FILES.getlist(field)]
    if names and not draft_of(request):
        again = _("Choose these files again, since a browser does not keep them:")
        messages.warning(request, f"{again} {', '.join(names[: limits.ATTACHMENTS])}")
