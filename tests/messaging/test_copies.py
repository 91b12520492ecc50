"""Writing to several."""

import pytest

from messaging.models import Letter
from tests.cast import ok, refused


def recipients(sender, letter):
    return [sender.read(f"letters/{ref}")["to"] for ref in (letter["ref"], *letter["copies"])]


def test_each_recipient_claims_and_finishes_a_letter_of_its_own_in_one_thread(manager, writer, tester, editor):
    first = manager.send(to="writer", cc=["tester", "blog"], subject="Freeze")

    taken = [agent.claim()[0] for agent in (writer, tester, editor)]
    tester.do(f"letters/{taken[1]['id']}/done")

    assert [letter["ref"] for letter in taken] == [first["ref"], *first["copies"]]
    assert {(letter["thread"], letter["subject"]) for letter in taken} == {(first["id"], "Freeze")}
    sent = manager.list("letters", box="sent", thread=taken[2]["id"])
    assert [letter["status"] for letter in sent] == ["in_progress", "done", "in_progress"]
    assert sent[-1]["copies"] == first["copies"]


def test_a_star_is_every_other_active_role_and_nobody_gets_it_twice(owner, manager, writer, tester):
    owner.add_role("shop/gone")
    ok(owner.patch("projects/shop/roles/gone", archived=True))

    letter = writer.send(to="Tester", cc=["SHOP/*", "shop", "shop/tester"])

    assert recipients(writer, letter) == ["shop/tester", "shop/manager"]
    assert recipients(owner, owner.send(to="shop/*")) == ["shop/manager", "shop/tester", "shop/writer"]
    assert writer.send(to="tester", cc=["shop/tester"])["copies"] == []
    refused(owner.post("projects/shop/roles", name="*"), 400, "invalid")


@pytest.mark.parametrize(
    ("cc", "status", "code"),
    [
        ("nobody", 400, "unknown_address"),
        ("nowhere/*", 400, "unknown_address"),
        ("", 400, "unknown_address"),
        ("writer", 400, "self_address"),
        ("human", 403, "lead_only"),
        (7, 400, "invalid"),
    ],
)
def test_one_bad_address_sends_and_settles_nothing(manager, writer, tester, cc, status, code):
    asked = manager.send(to="writer")
    refused(writer.post("letters", in_reply_to=asked["id"], settle=True, cc=["tester", cc], body="Hi"), status, code)
    assert list(Letter.objects.values_list("status", flat=True)) == ["unread"]


def test_fifty_recipients_are_the_most(owner, manager, editor):
    refused(manager.post("letters", to="shop/*", body="Anyone?"), 400, "invalid")
    for number in range(50):
        ok(owner.post("projects/shop/roles", name=f"r{number}"), 201)

    assert "50" in refused(manager.post("letters", to="shop/*", cc=["blog"], body="Hi"), 400, "invalid")["detail"]
    editor.send(to="shop")
    manager.claim()
    letter = manager.send(to="shop/*", cc=["r7"])
    assert (len(letter["copies"]), letter["status"]) == (49, "unread")


def test_each_copy_carries_the_files_and_citations(owner, manager, writer, editor):
    file, approved = manager.upload(b"Plan"), owner.decide(manager.ask(), "approve")
    manager.send(to="writer", cc=["blog"], attachments=[file["ref"]], cites=[approved["ref"]])

    for agent in (writer, editor):
        [letter] = agent.claim()
        assert (agent.download(letter["files"][0]), letter["cites"][0]["ref"]) == (b"Plan", approved["ref"])


def test_a_retry_sends_no_copy_twice(manager, writer, tester):
    answers = [manager.request("POST", "letters", {"to": "shop/*", "body": "Hi"}, key="k").json() for _ in range(2)]
    assert (answers[0], Letter.objects.count()) == (answers[1], 2)


def test_a_recipient_learns_nothing_of_the_others_and_answers_the_sender_alone(outsider, manager, writer, editor):
    first = manager.send(to="writer", cc=["blog"])
    [copy] = editor.claim()
    private = writer.send(in_reply_to=first["id"], settle=True)
    answer = editor.send(in_reply_to=copy["id"])

    assert (answer["to"], answer["copies"], answer["thread"]) == ("shop/manager", [], first["id"])
    for reader in (editor, outsider):
        seen = reader.list("letters", box="all", thread=first["id"])
        assert [letter["id"] for letter in seen] == [answer["id"], copy["id"]]
        assert "writer" not in str([copy, seen, reader.read("search", q="Hello")])
        assert reader.read(f"letters/{copy['id']}")["copies"] == copy["copies"] == []
        refused(reader.get(f"letters/{private['id']}"), 404, "not_found")


def test_a_hub_team_is_not_opened_by_a_star_or_a_copy(owner, manager, writer, tester, editor):
    ok(owner.patch("projects/shop", topology="hub"))
    for sender in (writer, editor):
        for addresses in ({"to": "shop/*"}, {"to": "shop", "cc": ["shop/tester"]}):
            refused(sender.post("letters", body="Hi", **addresses), 403, "hub_only")
    refused(writer.post("letters", body="Hi", to="blog/*"), 403, "hub_only")

    assert not Letter.objects.exists()
    assert len(manager.send(to="shop/*")["copies"]) == 1


def test_a_plain_send_asks_nothing_about_copies(manager, writer, statements):
    manager.send(to="writer")
    with statements() as made:
        manager.send(to="writer")
    assert [sql.split()[0] for sql in made if "messaging_letter" in sql] == ["INSERT"]
