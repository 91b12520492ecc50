from typing import Any

from rest_framework import serializers

from portal.api.pauses import pause_fields
from portal.api.serializers import Output, Text, TextOrNull
from portal.api.views import ApiView, operation
from portal.selectors.me import facts_about
from portal.services import contact


class MeSerializer(Output):
    kind = serializers.ChoiceField(["role", "person"])
    address = Text()
    username = Text(required=False, help_text="For a person.")
    project = Text(required=False, help_text="For a role, like the fields below.")
    role = Text(required=False)
    display_name = Text(required=False)
    is_lead = serializers.BooleanField(required=False)
    topology = Text(required=False)
    human_contact = Text(required=False)
    may_ask_a_person = serializers.BooleanField(required=False, help_text="Whether you may ask or write to `human`.")
    may_commission = serializers.BooleanField(required=False, help_text="Whether you may create tasks.")
    paused = serializers.BooleanField(required=False, help_text="Your role or its project.")
    pause_reason = TextOrNull(required=False, help_text="The person's words.")
    unread = serializers.IntegerField(required=False, help_text="How many letters you could claim now.")

    def to_representation(self, instance: dict[str, Any]) -> dict[str, Any]:
        """DRF would give a person `pause_reason` too, as null."""
        return {name: value for name, value in super().to_representation(instance).items() if name in instance}


class Me(ApiView):
    @operation("me", who="any", gives=MeSerializer)
    def get(self) -> dict[str, Any]:
        """Who this token is."""
        me: dict[str, Any] = {"kind": self.actor.kind, "address": self.actor.address}
        role = self.actor.role
        if role is None:
            return me | {"username": self.actor.name}
        for facts in facts_about(role):
            me |= facts
        return me | {
            "project": role.project.address,
            "role": role.name,
            "display_name": role.display_name,
            "is_lead": role.is_lead,
            "topology": role.project.topology,
            "human_contact": role.project.human_contact,
            "may_ask_a_person": contact.may_approach_a_person(role),
            "may_commission": contact.may_commission(role),
            **pause_fields(role.pause),
        }
