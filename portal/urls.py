from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from portal.api.metrics import Metrics
from portal.extensions import declared
from portal.monitoring.health import healthz

urlpatterns = [
    # Higher apps come first, so that a lower app's `<id>` cannot swallow a path of theirs.
    *(path("api/v1/", include(routes)) for routes in reversed(declared("API_ROUTES"))),
    path("healthz", healthz),
    path("metrics", Metrics.as_view()),
    path("admin/", admin.site.urls),
    path("", RedirectView.as_view(pattern_name="admin:index")),
]

handler400 = "portal.outages.bad_request"
handler500 = "portal.outages.server_error"
