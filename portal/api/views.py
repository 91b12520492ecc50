"""What every API view shares: the caller, permissions, parsing, retries, waiting and rendering."""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any, cast

from django.http import HttpResponseBase
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import APIException
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from portal import limits
from portal.actors import Actor
from portal.api import lists
from portal.api.lengths import too_long
from portal.api.permissions import PERMISSIONS, Who, handler_for
from portal.api.serializers import Input, Nothing, Output
from portal.errors import Invalid, Refusal
from portal.models import Token
from portal.refs import Kind
from portal.services.idempotency import Answer, answer_once, answer_repeat
from portal.web.wait_state import ENVIRON_KEY, WaitState

Handler = Callable[..., Any]


class ApiView(APIView):
    """Its methods are decorated with `operation`. A path part named like `<letter_id>` arrives as an integer."""

    http_method_names = ["get", "post", "put", "patch", "delete"]
    actor: Actor
    token: Token
    wait_state: WaitState

    def perform_authentication(self, request: Request) -> None:
        if isinstance(request.auth, Actor):  # A view may set `authentication_classes` of its own.
            self.actor = request.auth
            self.token = cast(Token, self.actor.token)
        self.wait_state = request.META.get(ENVIRON_KEY) or WaitState(runs=1)

    def get_permissions(self) -> list[Any]:
        """The view's `permission_classes`, then those of the method that was called."""
        handler = self.request and handler_for(self.request, self)  # The schema generator has no request.
        of_the_method = getattr(handler, "permission_classes", ())
        return [*super().get_permissions(), *(permission() for permission in of_the_method)]

    def check_permissions(self, request: Request) -> None:
        try:
            super().check_permissions(request)
        except (Refusal, APIException):
            self.check_throttles(request)  # DRF would skip them, and let a caller repeat a refused request for free.
            raise

    def check_throttles(self, request: Request) -> None:
        if self.wait_state.runs == 1:  # A request that waits runs the view several times, and counts once.
            super().check_throttles(request)

    def wait_for(self, *topics: str, seconds: float) -> None:
        """Hold the answer back, and run this view again when a topic is published or the time is up."""
        if self.actor.role:
            topics += (self.actor.role.project.topic,)
        if self.token.expires_at and self.wait_state.runs == 1:
            # Just past the expiry, so that the last run answers 401.
            seconds = min(seconds, (self.token.expires_at - timezone.now()).total_seconds() + 0.1)
        self.wait_state.topics = (*topics, self.token.topic)
        self.wait_state.seconds = self.wait_state.seconds or seconds

    def prepare(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Turn the input into the handler's arguments. Slow work goes here: the handler may hold the write lock."""
        return arguments

    def fingerprint(self, data: dict[str, Any]) -> Any:
        """What makes a retry the same request, besides its path."""
        return data

    def only_reads(self, arguments: dict[str, Any]) -> bool:
        """Whether this POST changes nothing. Then it needs no write lock, and a retry of it acts afresh."""
        return False

    def to_keep(self, answer: Any) -> Any:
        """The part of an answer that a retry may be given, or None to let the retry act afresh."""
        return answer

    def is_overtaken(self, answer: Any) -> bool:
        """Whether a kept answer is out of date for a reason that its object's audit trail does not show."""
        return False


@dataclass(frozen=True)
class WithStatus:
    """Returned by a handler whose status depends on what happened."""

    status: int
    value: Any


def operation(
    name: str,
    *,
    gives: type[Output],
    takes: type[Input] = Nothing,
    filters: type[lists.Filters] | None = None,
    status: int = 200,
    other_status: int | None = None,
    who: Who | None = None,
) -> Callable[[Handler], Handler]:
    """Make a method into a route: it gets the path's parts and `takes` as keywords, and `gives` renders its result.

    `takes` is read from the query string of a GET and from the body otherwise. With `filters`, the method returns a
    queryset, which is filtered and paged. `who` chooses the method's permission class.
    Without it any valid token will do, as views written against the first release expect.
    """

    def decorate(handler: Handler) -> Handler:
        reads = handler.__name__ == "get"

        @wraps(handler)
        def respond(view: ApiView, request: Request, **path: str) -> HttpResponseBase:
            arguments: dict[str, Any] = {part: path_value(part, value) for part, value in path.items()}
            if filters:
                return Response(lists.page(request, handler(view, **arguments), filters, gives.shared()))
            if not reads and request.query_params:
                raise Invalid.field(next(iter(request.query_params)), "Put this in the JSON body, not in the URL.")
            given = request.query_params if reads else request.data
            arguments = view.prepare(arguments | takes.shared().run_validation(given))

            def act() -> Answer:
                result = handler(view, **arguments)
                if isinstance(result, WithStatus):
                    return Answer(result.status, gives.shared().one(result.value))
                gives.shared().prepare_for(view.actor, [result])
                return Answer(status, gives.shared().one(result))

            answer = _answer_idempotently(view, name, arguments, act) if request.method == "POST" else act()
            headers = {"Idempotent-Replay": "true"} if answer.replayed else None
            return Response(answer.data, status=answer.status, headers=headers)

        vars(respond).update(permission_classes=[PERMISSIONS[who or "any"]], takes=takes, who=who)
        shape = lists.page_schema(gives) if filters else gives
        query = [takes] if reads and takes is not Nothing else []
        return extend_schema(
            operation_id=name,
            parameters=[*lists.filter_parameters(filters)] if filters else [*query],
            request=None if reads or takes is Nothing else takes,
            responses={code: shape for code in (status, other_status) if code},
            extensions={"x-caller": who or "any"},
        )(respond)

    return decorate


def without_wait(data: dict[str, Any]) -> dict[str, Any]:
    """A claim's fingerprint leaves out `wait`, because a retry of the same claim has less time left."""
    return data | {"wait": 0}


def path_value(part: str, value: str) -> int | str:
    if len(value) > limits.LINE_CHARS:
        raise Invalid.field("id" if part.endswith("_id") else part, too_long(value))
    if not part.endswith("_id"):
        return value
    try:
        return Kind[part.removesuffix("_id").upper()].parse(value)
    except ValueError as error:
        raise Invalid.field("id", str(error)) from None


def _answer_idempotently(view: ApiView, name: str, arguments: dict[str, Any], act: Callable[[], Answer]) -> Answer:
    """Replay the first answer to a retry: one with the same `Idempotency-Key`, or the same input in its window."""
    key, window = view.request.META.get("HTTP_IDEMPOTENCY_KEY"), view.request.META.get("HTTP_IDEMPOTENCY_WINDOW")
    if not (key or window) or view.only_reads(arguments):
        return act()
    asked = json.dumps([name, view.fingerprint(arguments)], sort_keys=True, default=str)
    fingerprint = hashlib.sha256(asked.encode()).hexdigest()
    if window:
        most = limits.IDEMPOTENCY_SECONDS
        if not (re.fullmatch("[0-9]{1,9}", window) and 0 < int(window) <= most):
            raise Invalid.field("Idempotency-Window", f"Give a whole number of seconds, from 1 to {most}.")
        act = partial(
            answer_repeat,
            token=view.token,
            fingerprint=fingerprint,
            seconds=int(window),
            act=act,
            to_keep=view.to_keep,
            is_overtaken=view.is_overtaken,
        )
    if not key:
        return act()
    return answer_once(token=view.token, key=key, fingerprint=fingerprint, act=act, to_keep=view.to_keep)
