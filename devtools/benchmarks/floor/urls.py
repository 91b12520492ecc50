import hashlib

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from devtools.benchmarks.floor.models import Note
from portal import urls
from portal.models import Token


class Floor(APIView):
    authentication_classes = ()
    permission_classes = ()
    throttle_classes = ()

    def post(self, request: Request) -> Response:
        secret = request.META["HTTP_AUTHORIZATION"].removeprefix("Bearer ")
        Token.objects.get(digest=hashlib.sha256(secret.encode()).hexdigest())
        return Response({"id": Note.objects.create(body=request.data["body"]).pk}, status=201)


urlpatterns = [path("api/v1/floor", Floor.as_view()), *urls.urlpatterns]
