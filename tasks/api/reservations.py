from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from portal.actors import Actor
from portal.api.lists import Filters, ProjectFilter
from portal.api.serializers import Input, Line, Output, Ref, Text, lease_seconds
from portal.api.views import ApiView, operation
from portal.refs import Kind
from tasks.api.inputs import paths_field
from tasks.models import Reservation
from tasks.selectors.reservations import as_seen_by, get_reservation, live, reservations_visible_to
from tasks.services import reservations


class NewReservation(Input):
    paths = paths_field(required=True)
    task = Ref(Kind.TASK, required=False, help_text="The reservation ends with this task, or with your claim on it.")
    reason = Line(required=False, help_text="For those whom it stops.")
    lease_seconds = lease_seconds()


class SeenReservationSerializer(Output):
    id = serializers.IntegerField()
    ref = Text()
    project = Text()
    paths = serializers.ListField(child=Text())
    holder = Text(allow_null=True, help_text="Null for a member of a hub team, if another member holds it.")
    reason = Text(help_text="The title of its task, if none was given.")
    task = serializers.IntegerField(allow_null=True)
    lease_expires_at = serializers.DateTimeField(allow_null=True, help_text="Null while its task is handed in.")
    ended_at = serializers.DateTimeField(allow_null=True)
    created_at = serializers.DateTimeField()


class ReservationSerializer(SeenReservationSerializer):
    def prepare_for(self, actor: Actor, objects: Sequence[Any]) -> None:
        for one in objects:
            one.seen = as_seen_by(actor.role, one)

    def to_representation(self, instance: Any) -> dict[str, Any]:
        return super().to_representation(instance.seen)


class ReservationFilters(Filters):
    project = ProjectFilter()


class ReservationList(ApiView):
    @operation("list_reservations", who="any", gives=ReservationSerializer, filters=ReservationFilters)
    def get(self) -> QuerySet[Reservation]:
        """What is held now, in your project or in those that you answer for."""
        return reservations_visible_to(self.actor).filter(live())

    @operation("reserve", who="role", takes=NewReservation, gives=ReservationSerializer, status=201)
    def post(
        self,
        paths: list[str],
        task: int | None = None,
        reason: str = "",
        lease_seconds: int = reservations.LEASE_SECONDS,
    ) -> Reservation:
        """Keep your project's other roles off these files and folders, all or none. Ask again to extend the lease."""
        return reservations.reserve(
            actor=self.actor, paths=paths, task=task, reason=reason, lease_seconds=lease_seconds
        )


class ReservationDetail(ApiView):
    @operation("get_reservation", who="any", gives=ReservationSerializer)
    def get(self, reservation_id: int) -> Reservation:
        """One reservation, even if it has ended."""
        return get_reservation(self.actor, reservation_id)


class ReleaseReservation(ApiView):
    @operation("release_reservation", who="any", gives=ReservationSerializer)
    def post(self, reservation_id: int) -> Reservation:
        """Give up your own. A person or the lead can release anyone's, and its holder is told."""
        return reservations.release_reservation(actor=self.actor, reservation_id=reservation_id)
