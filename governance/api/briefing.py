from typing import TypedDict, Unpack

from rest_framework import serializers

from governance.api.shapes import Choice
from governance.briefing import compose
from portal import limits
from portal.api.serializers import Input, Line, Output, Text, TextOrNull
from portal.api.views import ApiView, operation


class BriefingRequest(Input):
    mode = Choice(list(compose.MODES), required=False, help_text="`recovery` after losing your context.")
    budget = serializers.IntegerField(
        min_value=limits.SMALLEST_BRIEFING_CHARS,
        max_value=limits.BRIEFING_CHARS,
        default=compose.BUDGET,
        help_text="The most characters that `text` may have.",
    )
    role = Line(required=False, help_text="For a person: whose briefing to show.")


class BriefingForm(TypedDict, total=False):
    mode: str
    role: str


class You(Output):
    address = Text()
    description = Text()
    is_lead = serializers.BooleanField()
    paused = serializers.BooleanField(help_text="Your role or its project.")
    pause_reason = TextOrNull(help_text="The person's words.")
    may_ask_a_person = serializers.BooleanField()


class BriefingStep(Output):
    id = serializers.IntegerField()
    ref = Text()
    status = Text()


class BriefingItem(Output):
    """Each kind of item has the fields that apply to it."""

    id = serializers.IntegerField(required=False)
    ref = Text(help_text="For a contact, its address.")
    text = Text(help_text="The entry's text, the title, the subject or the description.")
    author = Text(required=False)
    status = Text(required=False)
    task = serializers.IntegerField(required=False, allow_null=True)
    attempt = serializers.IntegerField(required=False)
    lease_expires_at = serializers.DateTimeField(required=False)
    paths = serializers.ListField(child=Text(), required=False)
    assignee = Text(required=False, allow_null=True)
    holder = Text(required=False, allow_null=True)
    last_holder = Text(required=False, help_text="Who handed in work to review.")
    parent = serializers.IntegerField(required=False, allow_null=True)  # type: ignore[assignment]
    depends_on = serializers.ListField(child=serializers.IntegerField(), required=False)
    subtasks = BriefingStep(many=True, required=False, help_text="For a task that you hold.")
    reviewed_by = Text(required=False, allow_null=True, help_text="The person who decided, wrote or promoted it.")
    option = Text(required=False)
    feedback = Text(required=False)
    type = Text(required=False)
    scope = Text(required=False)
    key = Text(required=False)
    created_at = serializers.DateTimeField(required=False)


class BriefingSection(Output):
    name = Text(help_text="A class of memory, or a kind of work such as `held_tasks`.")
    title = Text()
    items = BriefingItem(many=True)
    left_out = serializers.IntegerField()
    left_out_exact = serializers.BooleanField(help_text="False where counting stopped, and there are at least so many.")
    fetch = Text(help_text="The request that lists them all.")


class BriefingSerializer(Output):
    mode = Text()
    budget = serializers.IntegerField()
    you = You()
    sections = BriefingSection(many=True)
    left_out = serializers.IntegerField()
    text = Text(help_text="The same, as Markdown.")


class Briefing(ApiView):
    @operation("briefing", who="any", takes=BriefingRequest, gives=BriefingSerializer)
    def get(self, budget: int, **form: Unpack[BriefingForm]) -> compose.Briefing:
        """Who you are, what waits for you and what your team remembers. It changes nothing."""
        return compose.briefing_for(actor=self.actor, budget=budget, **form)
