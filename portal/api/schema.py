"""The OpenAPI schema, and the page to browse it."""

from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse
from rest_framework import serializers

from portal import limits

_REFUSALS = {
    "400": "The input or an address is wrong.",
    "401": "The token is missing, unknown, revoked or expired.",
    "403": "The caller may not do this.",
    "404": "Missing, or not the caller's to see.",
    "409": "The object's state forbids it.",
    "413": "The request is too large.",
    "429": "Too many requests: see `Retry-After`.",
    "503": "The database is unavailable: see `Retry-After`.",
}


class ErrorSerializer(serializers.Serializer):
    code = serializers.CharField(help_text="Stable, for programs.")
    detail = serializers.CharField(help_text="What happened and what to do next.")
    suggestions = serializers.ListField(child=serializers.CharField(), required=False)

    def get_fields(self) -> dict[str, serializers.Field]:
        messages = serializers.ListField(child=serializers.CharField())
        return {**super().get_fields(), "fields": serializers.DictField(child=messages, required=False)}


class PortalSchema(AutoSchema):
    """Adds what all routes share: the refusals, and the retry key of a POST."""

    def get_override_parameters(self) -> list[Any]:
        if self.method != "POST":
            return []
        description = "A retry with the same key within 24 hours gets the first answer and does nothing."
        schema = {"type": "string", "maxLength": limits.IDEMPOTENCY_KEY_CHARS}
        return [OpenApiParameter("Idempotency-Key", schema, OpenApiParameter.HEADER, description=description)]

    def _resolve_path_parameters(self, variables: Any) -> list[dict[str, Any]]:
        return [
            {"in": "path", "name": name, "required": True, "schema": {"type": "string"}}
            | ({"description": "An id or a ref."} if name.endswith("_id") else {})
            for name in variables
        ]

    def _get_response_bodies(self, direction: Any = "response") -> Any:
        refusals = {
            status: self._get_response_for_code(  # type: ignore[no-untyped-call]
                OpenApiResponse(ErrorSerializer, meaning), status, ["application/json"]
            )
            for status, meaning in _REFUSALS.items()
        }
        return super()._get_response_bodies(direction) | refusals
