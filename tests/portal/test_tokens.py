from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from tests.cast import Caller, ok, refused


def whole_database():
    dump = StringIO()
    call_command("dumpdata", stdout=dump)
    return dump.getvalue()


def test_a_token_is_shown_once_and_stored_nowhere(owner, writer):
    request = ("POST", "tokens", {"role": "shop/writer", "label": "laptop"})
    issued = ok(owner.request(*request, key="once"), 201)

    me = Caller(issued["token"]).read("me")
    assert (me["kind"], me["address"]) == ("role", "shop/writer")
    assert issued["token"].startswith("portal_role_")
    assert ok(owner.request(*request, key="once"), 201) == issued | {"token": None}
    assert issued["token"] not in whole_database() + str(owner.list("tokens"))
    assert issued["hint"] in whole_database()


@pytest.mark.parametrize(
    ("scheme", "status"), [("Bearer", 200), ("Token", 200), ("bearer", 200), ("Basic", 401), ("", 401)]
)
def test_both_spellings_of_the_header_work(writer, client, scheme, status):
    assert client.get("/api/v1/me", headers={"Authorization": f"{scheme} {writer.token}"}).status_code == status


def test_a_token_stops_when_it_expires_or_is_revoked(owner, writer, clock):
    brief, other = (ok(owner.post("tokens", role="shop/writer", expires_in=seconds), 201) for seconds in (60, 600))
    clock.shift(60)
    assert "expired" in refused(Caller(brief["token"]).get("me"), 401, "unauthenticated")["detail"]
    Caller(other["token"]).read("me")

    ok(owner.request("DELETE", f"tokens/{other['id']}"))

    assert "revoked" in refused(Caller(other["token"]).get("me"), 401, "unauthenticated")["detail"]
    writer.read("me")


@pytest.mark.parametrize("flag", ["is_active", "is_staff"])
def test_a_persons_token_stops_with_their_account(owner, flag):
    setattr(owner.user, flag, False)
    owner.user.save()
    refused(owner.get("me"), 401, "unauthenticated")


def test_staff_list_only_their_own_tokens_and_their_roles(owner, outsider, writer, editor):
    assert {token["role"] or token["person"] for token in outsider.list("tokens")} == {"outsider", "blog/editor"}


def test_the_command_prints_a_persons_token_as_its_last_line(owner, capsys):
    call_command("person_token", "owner")
    me = Caller(capsys.readouterr().out.splitlines()[-1]).read("me")
    assert me == {"kind": "person", "address": "human", "username": "owner"}

    with pytest.raises(CommandError, match="no user"):
        call_command("person_token", "nobody")
