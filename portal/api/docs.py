"""The schema and its page need no token: they describe the product, not anyone's data."""

from functools import cache
from typing import Any

from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.views import SpectacularSwaggerView


@cache
def build_schema() -> dict[str, Any]:
    built: dict[str, Any] = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
    return built


@require_safe
def schema(request: HttpRequest) -> JsonResponse:
    return JsonResponse(build_schema())


docs = SpectacularSwaggerView.as_view(url="/api/v1/schema", authentication_classes=[])
