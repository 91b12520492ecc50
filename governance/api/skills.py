from typing import Any, Unpack

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from governance import policy
from governance.models import Skill
from governance.selectors.skills import skills_visible_to
from governance.services import skills
from portal import limits
from portal.api.lists import Filters, ProjectFilter
from portal.api.serializers import Input, Line, Output, Text
from portal.api.views import ApiView, WithStatus, operation

_TEXTS = [{"type": "array", "items": {"type": "string"}}, {"type": "string"}]


@extend_schema_field({"oneOf": _TEXTS})
class Texts(serializers.ListField):
    """One text stands for a list of one."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(child=Text(), max_length=limits.SKILL_TYPES, required=False, **kwargs)

    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value([data] if isinstance(data, str) else data)


@extend_schema_field({"oneOf": [*_TEXTS, {"type": "boolean"}]})
class TextsOrAll(Texts):
    def run_validation(self, data: Any = serializers.empty) -> Any:
        return data if isinstance(data, bool) else super().run_validation(data)


@extend_schema_field({"type": "object", "additionalProperties": {"type": "string"}})
class Mappings(serializers.Field):
    """DRF's own dictionary would repeat a key in its refusal, before it is scanned for secrets."""

    def to_internal_value(self, data: Any) -> dict[str, str]:
        if not isinstance(data, dict) or not all(isinstance(target, str) for target in data.values()):
            raise serializers.ValidationError('Give an object such as {"review findings": "learning_candidates"}.')
        return data


class InProject(Input):
    project = Line(required=False, help_text="For a person with several projects.")


class Contract(InProject):
    types = Mappings(help_text="Each of the skill's own type names, and a class or a standard type.")
    never_long_term = TextsOrAll(help_text="Type names that must never reach long-term memory, or true for all.")
    write_rules = Texts(help_text="Kept for people to read.")
    adapter = Text(required=False, help_text="Kept for people to read.")


class SkillSerializer(Output):
    name = Text()
    project = Text()
    types = serializers.DictField(child=Text())
    resolved = serializers.DictField(child=Text(), help_text="The standard type that each name stands for.")
    routes = serializers.SerializerMethodField(help_text="The class that each name goes to.")
    never_long_term = serializers.ListField(child=Text())
    write_rules = serializers.ListField(child=Text())
    adapter = Text()
    registered_by = Text()
    registered_at = serializers.DateTimeField()

    def get_routes(self, skill: Skill) -> dict[str, str]:
        return {own: policy.ROUTES[standard].to.value for own, standard in skill.resolved.items()}


class SkillFilters(Filters):
    project = ProjectFilter()


class SkillList(ApiView):
    @operation("list_skills", who="any", gives=SkillSerializer, filters=SkillFilters)
    def get(self) -> QuerySet[Skill]:
        """Your project's skill contracts."""
        return skills_visible_to(self.actor)


class SkillDetail(ApiView):
    @operation("get_skill", who="any", takes=InProject, gives=SkillSerializer)
    def get(self, name: str, project: str = "") -> Skill:
        """One skill's contract."""
        return skills.get_skill(self.actor, name, project)

    @operation("register_skill", who="any", takes=Contract, gives=SkillSerializer, other_status=201)
    def put(self, **contract: Unpack[skills.ContractFields]) -> WithStatus:
        """Declare the memory that a skill produces, in place of its earlier contract."""
        skill, is_new = skills.register(actor=self.actor, **contract)
        return WithStatus(201 if is_new else 200, skill)


class CheckSkill(ApiView):
    @operation("check_skill", who="any", takes=Contract, gives=SkillSerializer)
    def post(self, **contract: Unpack[skills.ContractFields]) -> Skill:
        """The answer that registering would give. Nothing is stored."""
        return skills.check_contract(actor=self.actor, **contract)

    def only_reads(self, arguments: dict[str, Any]) -> bool:
        return True
