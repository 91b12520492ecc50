"""Which kind of caller a method takes. What that caller may do to an object is a service's rule."""

from typing import Literal

from django.views import View
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from portal.actors import Actor

Who = Literal["any", "person", "role"]


class AnyCaller(BasePermission):
    """Anyone with a valid token."""

    def has_permission(self, request: Request, view: View) -> bool:
        return isinstance(request.auth, Actor)


class PeopleOnly(BasePermission):
    def has_permission(self, request: Request, view: View) -> bool:
        # `require_person` raises a refusal with a code of its own.
        return isinstance(request.auth, Actor) and bool(request.auth.require_person())


class RolesOnly(BasePermission):
    def has_permission(self, request: Request, view: View) -> bool:
        return isinstance(request.auth, Actor) and bool(request.auth.require_role())


class DenyUnlessDeclared(BasePermission):
    """The default of every view: it refuses a method that has no permission classes of its own."""

    message = "This route does not say who may call it. Its view needs `@operation(who=...)` or `permission_classes`."

    def has_permission(self, request: Request, view: View) -> bool:
        handler = handler_for(request, view)
        # With no handler, DRF goes on to answer 405.
        return handler is None or hasattr(handler, "permission_classes")


PERMISSIONS: dict[Who, type[BasePermission]] = {"any": AnyCaller, "person": PeopleOnly, "role": RolesOnly}


def handler_for(request: Request, view: View) -> object | None:
    method = (request.method or "").lower()
    return getattr(view, method, None) if method in view.http_method_names else None
