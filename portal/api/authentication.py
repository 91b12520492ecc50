from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from portal.actors import Actor
from portal.errors import Unauthenticated
from portal.services.tokens import authenticate


@dataclass(frozen=True)
class RoleUser:
    """A role as `request.user`, with what DRF's own permissions and throttles read. `pk` is its address."""

    pk: str
    is_authenticated = True
    is_staff = False


class TokenAuthentication(BaseAuthentication):
    """Puts the `Actor` in `request.auth`, or refuses."""

    def authenticate(self, request: Request) -> tuple[User | RoleUser, Actor]:
        match request.META.get("HTTP_AUTHORIZATION", "").split():
            case [scheme, secret] if scheme.lower() in ("bearer", "token"):
                actor = authenticate(secret)
                return actor.user or RoleUser(actor.address), actor
        raise Unauthenticated("Send your token in the header `Authorization: Bearer <token>`.")


class TokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = TokenAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
