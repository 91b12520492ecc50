"""Which token speaks for the role that a command names. One shell often holds a whole team's tokens."""

import os
import re
from dataclasses import dataclass

from portal.client.dialects.terms import folded, full_address, require_role
from portal.client.errors import Refused
from portal.client.http import Client
from portal.client.rest import Json

_MANAGER = "manager"
_PREFIX = "PORTAL_TOKEN_"


@dataclass(frozen=True)
class Caller:
    client: Client
    me: Json

    def address_of(self, name: str) -> str:
        """`manager` is the lead, unless a role has that very name."""
        if folded(name) == _MANAGER:
            project = self.project()
            if not any(folded(role["name"]) == _MANAGER and not role["archived"] for role in project["roles"]):
                name = project["lead"]
        return full_address(name, self.me["project"])

    def project(self) -> Json:
        return self.client.get(f"projects/{self.me['project']}")


def of_role(name: str) -> Caller:
    token = _token_of(name)
    caller = of_lead() if not token and folded(name) == _MANAGER else _caller(token, name)
    own = caller.me["address"]
    if folded(name) != folded(caller.me["role"]) and folded(caller.address_of(name)) != folded(own):
        raise Refused("wrong_sender", f"This token is {own}'s and cannot act as “{name}”. Set {_variable(name)}.")
    return caller


def of_lead() -> Caller:
    """Any of the team's tokens can ask who the lead is."""
    some = _token_of(_MANAGER) or os.environ.get("PORTAL_TOKEN")
    caller = _caller(
        some or next((token for name, token in os.environ.items() if name.startswith(_PREFIX)), ""), _MANAGER
    )
    if not caller.me["is_lead"] and (token := _token_of(caller.project()["lead"])):
        return _caller(token, _MANAGER)
    return caller


def _caller(token: str, name: str) -> Caller:
    try:
        client = Client.find(token)
    except Refused as refusal:
        raise Refused(refusal.code, f"{_variable(name)} is not set. {refusal.detail}") from None
    return Caller(client, require_role(client.get("me")))


def _token_of(name: str) -> str:
    return os.environ.get(_variable(name), "").strip()


def _variable(name: str) -> str:
    return _PREFIX + re.sub(r"\W", "_", name.strip()).upper()
