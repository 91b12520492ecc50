from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from portal.actors import Actor
from portal.errors import Unauthenticated
from portal.services.tokens import authenticate


class TokenAuthentication(BaseAuthentication):
    """Puts the `Actor` in `request.auth`, or refuses."""

    def authenticate(self, request: Request) -> tuple[None, Actor]:
        match request.META.get("HTTP_AUTHORIZATION", "").split():
            case [scheme, secret] if scheme.lower() in ("bearer", "token"):
                return None, authenticate(secret)
        raise Unauthenticated("Send your token in the header `Authorization: Bearer <token>`.")


class TokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = TokenAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
