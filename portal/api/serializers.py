"""The bases and fields of every serializer. They check types; services check what the text may hold."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, Self

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from portal import limits
from portal.actors import Actor
from portal.api.lengths import excess_in
from portal.errors import Invalid
from portal.refs import Kind
from portal.text.checks import nearest


def refuse_unknown(given: Iterable[str], known: Iterable[str]) -> None:
    names = list(known)
    for name in given:
        if name not in names:
            near = nearest(name, names, limit=1)
            advice = f"Did you mean `{near[0]}`?" if near else f"This route takes: {', '.join(names) or 'nothing'}."
            raise Invalid.fields({name[: limits.NAME_CHARS]: [f"There is no such field. {advice}"]}, suggestions=near)


class Shape(serializers.Serializer):
    """A field named `from_` is `from` in JSON, and `parent_` is `parent`, a name that DRF uses itself."""

    @classmethod
    @cache
    def shared(cls) -> Self:
        """One instance serves every request, since building the fields costs more than using them."""
        instance = cls()
        instance.fields  # noqa: B018  Built now, before threads share it.
        return instance

    def get_fields(self) -> dict[str, serializers.Field]:
        return {name.removesuffix("_"): field for name, field in super().get_fields().items()}


class Input(Shape):
    """An optional field that is null counts as left out, unless null has a meaning for it."""

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if not isinstance(data, Mapping):
            raise serializers.ValidationError({"non_field_errors": ["This must be an object."]})
        refuse_unknown(data, self.fields)
        for name, value in data.items():
            if excess := excess_in(name, self.fields[name], value):
                raise serializers.ValidationError({name: [excess]})
        given = {name: value for name, value in data.items() if value is not None or self.fields[name].allow_null}
        return dict(super().to_internal_value(given))


class Output(Shape):
    def get_fields(self) -> dict[str, serializers.Field]:
        """Puts `id` first, and a mixin's fields last."""
        fields = list(super().get_fields().items())
        start = next((place for place, (name, _field) in enumerate(fields) if name == "id"), 0)
        return dict(fields[start:] + fields[:start])

    def prepare(self, objects: Sequence[Any]) -> None:
        """Load in bulk whatever these objects need, so that a list makes a fixed number of queries."""

    def prepare_for(self, actor: Actor, objects: Sequence[Any]) -> None:
        """The same for what depends on who reads it. A route calls it on what it gives."""

    def one(self, instance: Any) -> dict[str, Any]:
        return self.many_of([instance])[0]

    def many_of(self, objects: Sequence[Any]) -> list[dict[str, Any]]:
        self.prepare(objects)
        return [self.to_representation(instance) for instance in objects]


class Text(serializers.CharField):
    """A string, exactly as it was sent."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{"trim_whitespace": False, "allow_blank": True, **kwargs})
        self.validators = []  # The parser has already looked for unstorable characters, and far faster.

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            raise serializers.ValidationError("This must be a string.")
        return data


class TextOrNull(Text):
    """Text that is stored empty and shown as null."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{"allow_null": True, **kwargs})

    def to_representation(self, value: Any) -> Any:
        return value or None


@extend_schema_field({"type": "string", "maxLength": limits.LINE_CHARS})
class Line(Text):
    pass


@extend_schema_field({"type": "string", "maxLength": limits.BODY_CHARS})
class Body(Text):
    pass


@extend_schema_field({"oneOf": [{"type": "integer", "minimum": 1}, {"type": "string"}]})
class Ref(serializers.Field):
    """An object's id or ref, read as its id."""

    def __init__(self, kind: Kind, **kwargs: Any) -> None:
        super().__init__(**{"help_text": f"A {kind.noun}: 12 or `{kind.ref(12)}`.", **kwargs})
        self.kind = kind

    def to_internal_value(self, data: Any) -> int:
        try:
            return self.kind.parse(data)
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from None


class Wait(serializers.FloatField):
    def __init__(self) -> None:
        help_text = f"Seconds to wait for an answer. More than {limits.WAIT_SECONDS} counts as {limits.WAIT_SECONDS}."
        super().__init__(min_value=0, default=0, help_text=help_text)

    def to_internal_value(self, data: Any) -> float:
        seconds = super().to_internal_value(data)
        if math.isnan(seconds):
            self.fail("invalid")
        return min(seconds, limits.WAIT_SECONDS)


def lease_seconds() -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=limits.LEASE_SECONDS, required=False)


def attempt() -> serializers.IntegerField:
    help_text = "The `attempt` that your claim returned. It proves that the claim is still yours."
    return serializers.IntegerField(min_value=0, max_value=limits.COUNT, required=False, help_text=help_text)


def expires_in() -> serializers.IntegerField:
    return serializers.IntegerField(
        min_value=1, max_value=limits.LIFETIME_SECONDS, required=False, help_text="Seconds."
    )


class Nothing(Input):
    pass
