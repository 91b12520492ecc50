from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from portal.api.lists import Filters, ProjectFilter
from portal.api.serializers import Input, Line, Output, Text, expires_in
from portal.api.views import ApiView, operation
from portal.models import Token
from portal.selectors.book import tokens_visible_to
from portal.services import tokens


class TokenSerializer(Output):
    id = serializers.IntegerField()
    ref = Text()
    role = Text(allow_null=True)
    person = Text(source="user", allow_null=True)
    hint = Text(help_text="How the token begins.")
    label = Text()  # type: ignore[assignment]
    created_at = serializers.DateTimeField()
    expires_at = serializers.DateTimeField(allow_null=True)
    revoked_at = serializers.DateTimeField(allow_null=True)
    last_used_at = serializers.DateTimeField(allow_null=True)


class IssuedTokenSerializer(TokenSerializer):
    token = Text(allow_null=True, help_text="Shown this once. A retry gets null: revoke that one and issue another.")

    def to_representation(self, instance: tokens.Issued) -> dict[str, Any]:
        return super().to_representation(instance.token) | {"token": instance.secret}


class NewToken(Input):
    role = Text(help_text="The role's address, such as `shop/writer`.")
    label = Line(required=False)  # type: ignore[assignment]
    expires_in = expires_in()


class TokenFilters(Filters):
    project = ProjectFilter(field_name="role__project")


class TokenList(ApiView):
    @operation("list_tokens", who="person", gives=TokenSerializer, filters=TokenFilters)
    def get(self) -> QuerySet[Token]:
        """Your own tokens and those of your projects' roles, without their secrets."""
        return tokens_visible_to(self.actor)

    @operation("issue_token", who="person", takes=NewToken, gives=IssuedTokenSerializer, status=201)
    def post(self, role: str, label: str = "", expires_in: int | None = None) -> tokens.Issued:
        """Issue a token for a role."""
        return tokens.issue_role_token(actor=self.actor, role=role, label=label, expires_in=expires_in)

    def to_keep(self, answer: Any) -> Any:
        return answer | {"token": None}


class TokenDetail(ApiView):
    @operation("revoke_token", who="person", gives=TokenSerializer)
    def delete(self, token_id: int) -> Token:
        """Revoke a token. It stops working at once, in a wait too."""
        return tokens.revoke_token(actor=self.actor, token_id=token_id)
