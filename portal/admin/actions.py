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
from django.utils.http import url_has_allowed_host_and_scheme

from portal.actors import Actor
from portal.admin.forms import FILES_NOT_KEPT, add_refusal, in_words
from portal.errors import Refusal

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

UNSENT = "unsent"
_CHOICES = (forms.ChoiceField, forms.MultipleChoiceField)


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


def action(pattern: str, *, form: type[forms.Form] = forms.Form) -> Callable[[Callable[..., str | Done]], Route]:
    """A POST from a button. `def method(self, actor, [obj], **cleaned_data)` calls a service and returns a message.

    The person goes on to the form's `next`, or `Done.url`, or back to the page they were on. After a `Refusal` they go
    back and read why, and what they typed is in its form again, or in a box above if that form is gone.
    """

    def decorate(method: Callable[..., str | Done]) -> Route:
        def view(self: Any, request: HttpRequest, *subject: Any, **parts: Any) -> HttpResponseBase:
            if request.method != "POST":
                # Logging in again after a button was pressed leads here.
                return HttpResponseNotAllowed(["POST"], render_to_string("405.html"))
            back = _local(request, request.headers.get("Referer")) or reverse("admin:index")
            filled = form(request.POST, request.FILES)
            if filled.is_valid():
                try:
                    result = method(self, actor_of(request), *subject, **parts, **filled.cleaned_data)
                except Refusal as refusal:
                    add_refusal(filled, refusal)
                else:
                    return go_on(request, result, otherwise=back)
            messages.error(request, in_words(filled))
            if request.FILES:
                messages.warning(request, str(FILES_NOT_KEPT))
            request.session[UNSENT] = {"action": request.path, "typed": _typed(filled), "chosen": _chosen(filled)}
            return HttpResponseRedirect(back)

        vars(view).update(vars(method))  # Such as the limit that `takes_body` set.
        return Route(pattern, view)

    return decorate


def go_on(request: HttpRequest, result: str | Done, *, otherwise: str) -> HttpResponseRedirect:
    done = result if isinstance(result, Done) else Done(result)
    messages.success(request, str(done.message))
    return HttpResponseRedirect(_local(request, request.POST.get("next")) or done.url or otherwise)


def _local(request: HttpRequest, url: str | None) -> str | None:
    # A bare word would pass as a relative URL, and lead nowhere.
    whole = url and url.startswith(("/", "http")) and url.isprintable() and len(url) < 2000
    return url if whole and url_has_allowed_host_and_scheme(url, {request.get_host()}) else None


def _typed(form: forms.Form) -> dict[str, str]:
    return {
        field.name: field.data
        for field in form
        if isinstance(field.field, forms.CharField) and not field.is_hidden and field.data
    }


def _chosen(form: forms.Form) -> dict[str, Any]:
    return {name: one for name, one in form.cleaned_data.items() if type(form.fields.get(name)) in _CHOICES}
