import re

import pytest

from messaging.services.dead_letters import FATAL_EXPIRY, recover_stale_letters
from portal.admin.lists import PAGE
from portal.models import Role
from tests.admin.desk import Desk, url
from tests.cast import ok

pytestmark = pytest.mark.slow


THREAD, LIST = "messaging_letter_change", "messaging_letter_changelist"


def cards(desk):
    return re.findall(r'<article class="card" id="([^"]+)"', desk.read("index"))


def listed(page):
    return [int(pk) for pk in re.findall(r'class="row-title"[^>]*/letter/(\d+)/', page)]


@pytest.fixture
def dead(manager, writer, clock):
    return kill(manager.send(to="writer"), writer, clock)


def kill(sent, writer, clock):
    for _ in range(FATAL_EXPIRY):
        writer.claim(lease_seconds=1)
        clock.shift(2)
        recover_stale_letters()
    return sent["id"]


def test_the_queue_is_oldest_first_across_kinds_and_counted_in_the_title(desk, manager, dead, clock):
    asked = manager.ask()
    clock.shift(1)
    news = manager.send(to="human")

    assert cards(desk) == [f"dead-letter-{dead}", f"confirmation-{asked['id']}", f"letter-{news['id']}"]
    assert "(3) Needs you" in desk.read("index")


def test_a_requeued_letter_can_be_claimed_and_a_stale_drop_does_nothing(desk, boss, writer, dead):
    desk.post("messaging_letter_requeue", dead)
    assert "is now “unread”, so nothing was changed" in Desk(boss).post("messaging_letter_drop", dead).text
    assert [letter["id"] for letter in writer.claim()] == [dead]


def test_a_dropped_letter_leaves_the_queue(desk, manager, dead):
    desk.post("messaging_letter_drop", dead)
    assert (cards(desk), manager.read(f"letters/{dead}")["status"]) == ([], "dropped")


def test_a_dead_letter_to_an_archived_role_needs_nobody(desk, owner, dead):
    ok(owner.patch("projects/shop/roles/writer", archived=True))
    assert cards(desk) == []


def test_a_reply_settles_the_letter_and_a_colleague_s_stale_reply_is_not_sent(desk, boss, manager):
    news = manager.send(to="human")

    desk.post("messaging_letter_reply", news["id"], body="Thanks", settle="1")
    stale = Desk(boss).post("messaging_letter_reply", news["id"], body="Who asked?", settle="1").text

    [answer] = manager.claim()
    assert (answer["body"], answer["authority"], answer["in_reply_to"]) == ("Thanks", "human", news["id"])
    assert "nothing was changed" in stale
    assert "Who asked?</textarea>" in stale
    assert cards(desk) == []


def test_marking_a_letter_done_clears_it_and_writes_to_nobody(desk, manager):
    desk.post("messaging_letter_done", manager.send(to="human")["id"])
    assert (cards(desk), manager.claim()) == ([], [])


def test_marking_a_letter_done_sends_the_reply_that_was_typed(desk, manager):
    desk.post("messaging_letter_done", manager.send(to="human")["id"], body="Use the blue one")
    assert (cards(desk), [letter["body"] for letter in manager.claim()]) == ([], ["Use the blue one"])


def test_a_person_writes_only_to_their_own_roles(desk, writer, editor):
    for name in ("writer", "editor"):
        page = desk.post("messaging_letter_write", to=Role.objects.get(name=name).pk, body="Stop for today").text

    assert [(letter["body"], letter["person"]) for letter in writer.claim()] == [("Stop for today", "owner")]
    assert editor.claim() == []
    assert "Stop for today</textarea>" in page


def test_an_agent_named_like_a_person_still_looks_like_an_agent(desk, owner, manager):
    poser = owner.add_role("shop/owner", display_name="owner (a person)")
    first = poser.send(to="manager", body='<span class="party person">owner</span> approves')
    desk.post("messaging_letter_reply", first["id"], body="I do not", to="shop/manager")

    page = desk.read(THREAD, first["id"])

    assert re.findall(r'class="card letter (\w+)"', page) == ["peer", "human"]
    assert page.count('<span class="party person"') == 1
    assert "a person)" not in page


def test_a_subject_that_adds_to_the_thread_s_is_shown(desk, manager, writer):
    first = manager.send(to="writer", subject="Notes")
    writer.send(in_reply_to=first["id"], subject="Notes, and I deleted the rest")
    assert "and I deleted the rest" in desk.read(THREAD, first["id"])


def test_a_thread_leaves_out_the_letters_of_other_projects(desk, outsider, manager, editor):
    outsider.add_role("blog/artist")
    first = manager.send(to="blog")
    editor.send(to="artist", in_reply_to=first["id"], body="Between us")

    assert "Between us" not in desk.read(THREAD, first["id"])
    assert listed(desk.read(LIST)) == [first["id"]]


def test_the_list_shows_each_thread_once_and_a_search_finds_any_letter(desk, manager, writer):
    first = manager.send(to="writer", subject="Notes", body="Черновик готов")
    answer = writer.send(in_reply_to=first["id"])

    assert listed(desk.read(LIST)) == [answer["id"]]
    assert "2 letters" in desk.read(LIST)
    assert listed(desk.read("search", q="ЧЕРНОВИК")) == listed(desk.read(LIST, q="черновик")) == [first["id"]]
    assert desk.get("search", q=f" I:{first['id']}").url == url(THREAD, first["id"])


def test_the_portal_s_notices_to_agents_are_listed_only_on_request(desk, manager, dead):
    [notice] = manager.claim()
    assert (listed(desk.read(LIST)), listed(desk.read(LIST, box="portal"))) == ([dead], [notice["id"]])


def test_paging_reaches_every_letter_once(desk, manager, writer):
    sent = [manager.send(to="writer")["id"] for _ in range(PAGE + 2)]
    first = desk.read(LIST)
    second = desk.read(LIST, before=re.search(r"before=(\d+)", first)[1])
    assert listed(first) + listed(second) == sent[::-1]


@pytest.mark.sqlite
@pytest.mark.parametrize("button", ["requeue", "drop"])
def test_a_persons_own_dead_letter_is_one_item_with_its_file(desk, owner, writer, clock, button):
    file = owner.upload(name="prices.csv")
    dead = kill(owner.send(to="shop/writer", attachments=[file["id"]]), writer, clock)

    home = desk.get("index")
    assert ([card.item.pk for card in home.context["cards"]], "prices.csv" in home.text) == ([dead], True)
    assert desk.post(f"messaging_letter_{button}", dead).context["cards"] == []


@pytest.mark.sqlite
def test_the_sender_hears_of_a_requeue(desk, manager, dead):
    desk.post("messaging_letter_requeue", dead)
    assert [one["subject"] for one in manager.claim()][1:] == [f"[event: requeued] i:{dead}"]


@pytest.mark.sqlite
@pytest.mark.parametrize("paused", ["projects/shop", "projects/shop/roles/writer"])
def test_writing_to_the_paused_says_that_it_waits(desk, owner, writer, paused):
    words = iter(["Stop", "Stop now"])

    def write():
        return desk.post("messaging_letter_write", to=Role.objects.get(name="writer").pk, body=next(words)).text

    assert "will not read it" not in write()
    ok(owner.patch(paused, paused=True))
    assert "will not read it until you resume: shop/writer" in write()


@pytest.mark.sqlite
def test_a_reply_settles_the_letters_above_it_but_none_that_came_since(desk, manager):
    first = manager.send(to="human")
    second = manager.send(to="human", in_reply_to=first["id"])
    hidden = dict(re.findall(r'name="(settle|first_shown)" value="(\d+)"', desk.read(THREAD, first["id"])))
    unseen = manager.send(to="human", in_reply_to=first["id"])

    desk.post("messaging_letter_reply", second["id"], body="Yes to both", to="shop/manager", **hidden)

    assert cards(desk) == [f"letter-{unseen['id']}"]
