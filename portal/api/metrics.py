from django.http import HttpResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from rest_framework.request import Request

from portal.api.permissions import AnyCaller
from portal.api.views import ApiView
from portal.monitoring.metrics import report_for


class Metrics(ApiView):
    permission_classes = [AnyCaller]
    schema = None  # It is outside /api/v1, where Prometheus looks for it.

    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(report_for(self.actor), content_type=CONTENT_TYPE_PLAIN_0_0_4)
