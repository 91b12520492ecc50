"""Who is acting. Identity comes from a token, an admin session or a pairing, never from a field of a request."""

from dataclasses import dataclass

from django.contrib.auth.models import User

from portal.errors import Forbidden, PersonRequired
from portal.models import ActorKind, Role, Token
from portal.text import names


@dataclass(frozen=True, slots=True, kw_only=True)
class Actor:
    """A role, a person, or with neither the portal itself."""

    role: Role | None = None
    user: User | None = None
    token: Token | None = None
    # The outside service through which a person acts, for the audit trail.
    through: str = ""

    @property
    def kind(self) -> ActorKind:
        return ActorKind.ROLE if self.role else ActorKind.PERSON if self.user else ActorKind.SYSTEM

    @property
    def address(self) -> str:
        return self.role.address if self.role else names.HUMAN if self.user else names.SYSTEM

    @property
    def name(self) -> str:
        return self.user.username if self.user else self.address

    @property
    def token_id(self) -> int | None:
        return self.token.pk if self.token else None

    def require_person(self) -> User:
        if self.user is None:
            raise PersonRequired("Only a person may do this. Ask for it with POST /confirmations, or tell your lead.")
        return self.user

    def require_role(self) -> Role:
        if self.role is None:
            raise Forbidden("Only an agent does this. Use a role's token.")
        return self.role


SYSTEM = Actor()
