"""Views as a contributor or a plug-in would write them, served beside the portal's own."""

import pytest
from django.core.cache.backends.locmem import LocMemCache
from django.urls import path
from rest_framework.permissions import AllowAny, BasePermission, IsAdminUser, IsAuthenticated
from rest_framework.response import Response
from rest_framework.throttling import BaseThrottle, UserRateThrottle
from rest_framework.views import APIView

from portal import urls
from portal.api.permissions import AnyCaller
from portal.api.serializers import Output, Text
from portal.api.views import ApiView, operation
from portal.web.bodies import takes_body
from portal.web.wait_state import ENVIRON_KEY, WaitState
from tests.cast import Caller, ok, refused

pytestmark = pytest.mark.urls(__name__)


class Greeting(Output):
    to = Text()


class Greet(ApiView):
    @operation("greet", who="role", gives=Greeting)
    def post(self):
        return {"to": self.actor.address}


class Nobody(BasePermission):
    message = "Closed for today."

    def has_permission(self, request, view):
        return False


class Never(BaseThrottle):
    def allow_request(self, request, view):
        return False

    def wait(self):
        return 6.5


class OnceADay(UserRateThrottle):
    rate = "1/day"
    cache = LocMemCache(__name__, {})


class Silent(ApiView):
    def get(self, request):
        return Response({})


class SilentPlain(APIView):
    def get(self, request):
        return Response({})


@takes_body(20 * 2**20, refusal="An archive may be at most 20 MiB.")
class ArchiveUpload(ApiView):
    @operation("upload_archive", gives=Greeting)
    def post(self):
        return {"to": self.actor.address}


urlpatterns = [
    path("api/v1/greet", Greet.as_view()),
    path("api/v1/closed", Greet.as_view(permission_classes=[Nobody])),
    path("api/v1/open", Greet.as_view(permission_classes=[AnyCaller])),
    path("api/v1/throttled", Greet.as_view(throttle_classes=[Never])),
    path("api/v1/silent", Silent.as_view()),
    path("api/v1/silent-plain", SilentPlain.as_view()),
    path("api/v1/declared", Silent.as_view(permission_classes=[AnyCaller])),
    path("api/v1/archive", ArchiveUpload.as_view()),
    path("api/v1/signed-in", Silent.as_view(permission_classes=[IsAuthenticated])),
    path("api/v1/staff", Silent.as_view(permission_classes=[IsAdminUser])),
    path("api/v1/daily", Greet.as_view(throttle_classes=[OnceADay])),
    path("api/v1/public", Silent.as_view(authentication_classes=[], permission_classes=[AllowAny])),
    path("api/v1/public-greet", Greet.as_view(authentication_classes=[], permission_classes=[AllowAny])),
    *urls.urlpatterns,
]


def test_deny_all_permission_classes_refuse(manager):
    assert manager.do("greet") == {"to": "shop/manager"}
    assert refused(manager.post("closed"), 403, "forbidden")["detail"] == "Closed for today."


def test_a_views_permission_classes_do_not_lift_who(owner, manager):
    ok(manager.post("open"))
    refused(owner.post("open"), 403, "forbidden")


def test_a_custom_throttle_throttles(manager):
    response = manager.post("throttled")
    assert (refused(response, 429, "rate_limited")["retry_after"], response["Retry-After"]) == (7, "7")


def test_drfs_own_permissions_know_the_caller(owner, manager):
    assert [caller.get("signed-in").status_code for caller in (owner, manager, Caller(None))] == [200, 200, 401]
    assert [caller.get("staff").status_code for caller in (owner, manager)] == [200, 403]


def test_drfs_own_throttle_counts_each_role_apart(manager, writer):
    assert [caller.post("daily").status_code for caller in (manager, writer, manager)] == [200, 200, 429]


def test_a_view_may_do_without_a_token_but_not_one_that_names_its_caller(db):
    ok(Caller(None).get("public"))
    refused(Caller(None).post("public-greet"), 403, "forbidden")


@pytest.mark.parametrize("route", ["silent", "silent-plain"])
def test_a_method_that_does_not_say_who_may_call_it_is_refused(boss, manager, route):
    for caller in (boss, manager):
        assert "permission_classes" in refused(caller.get(route), 403, "forbidden")["detail"]
        ok(caller.get("declared"))


def test_a_view_written_for_the_first_release_takes_any_valid_token(owner, manager):
    assert [caller.do("archive")["to"] for caller in (owner, manager)] == ["human", "shop/manager"]
    refused(Caller(None).post("archive"), 401, "unauthenticated")


def test_refusals_come_in_order_and_count_towards_the_rate_limit(manager, settings):
    settings.PORTAL_RATE_LIMIT = "2/min"
    refused(Caller(None).request("PUT", "projects"), 401, "unauthenticated")
    refused(manager.request("PUT", "projects"), 405, "method_not_allowed")
    refused(manager.request("POST", "projects", b"not JSON"), 403, "person_required")
    refused(manager.request("POST", "projects", b"not JSON"), 429, "rate_limited")
    refused(manager.request("PUT", "projects"), 429, "rate_limited")


def test_a_waiting_request_counts_once(manager, settings):
    settings.PORTAL_RATE_LIMIT = "2/min"
    for run in (1, 2, 3):
        ok(manager.client.get("/api/v1/me/work", **{ENVIRON_KEY: WaitState(runs=run)}))
    ok(manager.get("me"))
    refused(manager.get("me"), 429, "rate_limited")
