import pytest

from tests.cast import ok


@pytest.mark.parametrize("topology", ["open", "hub"])
@pytest.mark.parametrize("human_contact", ["lead", "any"])
def test_me_says_what_a_role_may_do(owner, manager, writer, topology, human_contact):
    ok(owner.patch("projects/shop", topology=topology, human_contact=human_contact))
    for role, expected in ((manager, (True, True)), (writer, (human_contact == "any", topology == "open"))):
        me = role.read("me")
        asked = role.post("confirmations", subject="May I?", body="Please decide.")
        commissioned = role.post("tasks", title="Write the page")
        assert (me["may_ask_a_person"], me["may_commission"]) == expected
        assert [asked.status_code, commissioned.status_code] == [201 if may else 403 for may in expected]
