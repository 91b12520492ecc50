from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from portal.api.metrics import Metrics
from portal.monitoring.health import healthz

urlpatterns = [
    path("api/v1/", include("tasks.api.routes")),
    path("api/v1/", include("messaging.api.routes")),
    path("api/v1/", include("governance.api.routes")),
    path("api/v1/", include("portal.api.routes")),
    path("healthz", healthz),
    path("metrics", Metrics.as_view()),
    path("admin/", admin.site.urls),
    path("", RedirectView.as_view(pattern_name="admin:index")),
]
