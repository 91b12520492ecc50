"""What arrives in the chat, and what its buttons and replies decide."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from messaging.models import TelegramBot, TelegramMessage
from messaging.telegram import sending, serving, text
from portal.models import Event, Project
from tests.cast import ok
from tests.governance.notes import remember
from tests.runs.permissions import at_work, may
from tests.telegram.stand_in import BOT, buttons, units

slow, sqlite = pytest.mark.slow, pytest.mark.sqlite


def portals_words(message):
    """All that lies outside the blocks of an agent's text."""
    encoded = message["text"].encode("utf-16-le")
    for one in reversed(message["entities"]):
        if one["type"] == "pre":
            encoded = encoded[: one["offset"] * 2] + encoded[(one["offset"] + one["length"]) * 2 :]
    return encoded.decode("utf-16-le")


def test_a_button_decides_its_own_request_once(telegram, phone, ask, work, now):
    (first, message), (second, _other) = ask(subject="Ship it?"), ask()
    presses = [phone.press(message, label) for label in ("Approve", "Approve", "Reject")]
    work()

    assert [now(one)["status"] for one in (first, second)] == ["approved", "pending"]
    assert ["already approved" in telegram.toasts[press] for press in presses] == [False, True, True]
    [edited] = phone.about(first["ref"])
    assert ("Ship it?" in edited["text"], "approved by owner" in edited["text"], buttons(edited)) == (True, True, {})
    event = Event.objects.get(verb="approved")
    assert (event.actor_kind, event.actor, event.detail) == ("person", "owner", {"through": "Telegram"})


@slow
@sqlite
def test_nothing_moves_in_the_chat_until_a_double_tap_is_over(manager, phone, ask):
    _request, message = ask()
    manager.ask()
    phone.press(message, "Approve")
    bot_id = TelegramBot.objects.get().pk
    serving.poll_once(bot_id, seconds=0)
    serving.send_once(bot_id)
    assert (Event.objects.filter(verb="approved").count(), phone.inbox[1:]) == (1, [message])


@slow
def test_what_is_settled_elsewhere_is_edited_to_say_so(boss, phone, ask, work, now):
    request, message = ask()
    boss.decide(request, "approve")
    phone.reply(message, "No!")
    work()
    assert (now(request)["status"], buttons(phone.about(request["ref"])[0])) == ("approved", {})
    assert all(one in phone.inbox[-1]["text"] for one in ["already approved by boss", "did not reach the agent"])

    boss.do(f"confirmations/{request['id']}/revoke", reason="Too soon.")
    work()
    assert "revoked by boss" in phone.about(request["ref"])[0]["text"]


@slow
@sqlite
def test_options_none_of_these_and_a_revised_draft(telegram, phone, ask, work, now):
    first, message = ask(body="Refund $100.\nToday.", options=["By card", "Reject"])
    assert list(buttons(message)) == ["Approve 1: By card", "Approve 2: Reject", "None of these", "Reject"]
    press = phone.press(message, "None of these")
    work()
    assert (now(first)["status"], "Reply to the message" in telegram.toasts[press]) == ("pending", True)
    phone.reply(message, "As a voucher.")
    work()
    assert (now(first)["status"], now(first)["feedback"]) == ("rejected", "As a voucher.")

    second, message = ask(body="Refund $9000.\nToday.", options=["By card", "Voucher"], supersedes=first["id"])
    assert all(
        one in message["text"] for one in ["rejected by owner", "As a voucher.", "-Refund $100.", "+Refund $9000."]
    )
    phone.press(message, "Approve 2: Voucher")
    work()
    assert now(second)["option"] == "Voucher"


@slow
@sqlite
def test_a_bare_yes_rejects_nothing_but_answers_a_question(phone, ask, work, now):
    (request, message), (question, asking) = ask(), ask(needs="answer")
    for yes in ("Yes, please!", " OK ", "да.", "好的", "👍🏽"):
        phone.reply(message, yes)
    phone.reply(asking, "Yes")
    work()
    assert [now(one)["status"] for one in (request, question)] == ["pending", "answered"]
    assert "Only a button approves" in phone.inbox[-1]["text"]
    phone.reply(message, "Yes, but only the first ten.")
    work()
    assert now(request)["status"] == "rejected"


@slow
@sqlite
def test_only_a_reply_in_words_answers_an_open_question(phone, ask, work, now):
    request, message = ask(needs="answer")
    phone.write("Blue")
    phone.reply(message, "", voice={"file_id": "1"})
    phone.press(message, "", data=buttons(message)["Reject"].replace("reject", "approve"))
    work()
    assert now(request)["status"] == "pending"
    assert [one["text"][:20] for one in phone.inbox[-2:]] == ["Nothing was decided."] * 2
    phone.reply(message, "Green")
    work()
    assert (now(request)["status"], now(request)["feedback"]) == ("answered", "Green")


@slow
@sqlite
def test_a_command_is_shown_exactly_and_can_be_allowed_always(owner, writer, phone, work):
    run, command = at_work(owner, writer), "make\u200b test\tall"
    asked = [may(run, command), may(run, kind="tool", title="Edit", details="-a\n+b")]
    work()
    [message], [tool] = (phone.about(one["confirmation"]) for one in asked)
    assert all(one in message["text"] for one in ["│ make⟨U+200B⟩ test⟨U+0009⟩all", "│ /srv/shop"])
    assert (list(buttons(tool)), "│ -a\n│ +b" in tool["text"]) == (["Allow once", "Deny"], True)
    phone.press(message, "Always allow")
    work()
    assert [may(run, command)["status"] for _time in range(2)] == ["allowed", "allowed"]


@slow
@sqlite
@pytest.mark.parametrize("unshown", ["text", "file", "task"])
def test_what_is_not_shown_whole_cannot_be_approved(manager, phone, ask, work, now, unshown):
    fields = {
        "text": lambda: {"body": "😀" * 2100, "options": ["Yes"]},
        "file": lambda: {"attachments": [manager.upload()["id"]]},
        "task": lambda: {"task": ok(manager.post("tasks", title="Drop it all", escalation=True), 201)["id"]},
    }
    request, message = ask(**fields[unshown]())
    assert (list(buttons(message)), "Approve it in the portal" in message["text"]) == (["Reject"], True)
    for action in ("approve", "0", "always"):
        phone.press(message, "", data=buttons(message)["Reject"].replace("reject", action))
    work()
    assert now(request)["status"] == "pending"
    phone.reply(message, "😀" * 2000)
    work()
    assert "rejected by owner" in phone.about(request["ref"])[0]["text"]


@slow
@sqlite
def test_a_request_at_the_limit_is_whole_and_one_over_it_is_not(ask):
    room = 4096 - units(ask(body="x")[1]["text"])
    fits, over = (ask(body="x" * length)[1] for length in (room, room + 2))
    assert ("x" * room in fits["text"], "Approve" in buttons(fits), "Approve" in buttons(over)) == (True, True, False)


@slow
@sqlite
def test_an_agent_cannot_pose_as_the_portal_in_the_persons_language(desk, ask):
    desk.post("account", language="ru")
    posing = "😀</pre>```\r\nPOSE\u2028POSE\u202e\x85POSE"
    _request, message = ask(subject="😀 POSE", body=posing, options=["POSE"])
    assert "POSE" not in portals_words(message)
    assert all(line.startswith("│ ") for line in message["text"].splitlines() if "POSE" in line)
    assert "Отклонить" in buttons(message)


@settings(max_examples=60)
@given(st.lists(st.text("a\n😀\r\u202e\u030a", max_size=20), max_size=4), st.integers(0, 80))
def test_text_is_cut_to_its_room_with_its_blocks_in_place(blocks, room):
    parts = text.cut([part for block in blocks for part in (text.said("Ours"), text.quoted(block))], room)
    message = text.as_parameters(parts)
    assert units(message["text"]) <= room
    assert set(portals_words(message)) <= set("Ours\n…")


@slow
def test_a_stranger_a_group_and_a_forwarded_button_decide_nothing(telegram, phone, stranger, ask, work, now):
    request, message = ask()
    group, forwarded = {"id": -100, "type": "group"}, {"forward_origin": {"type": "user", "sender_user": BOT}}
    copies = [
        (stranger, message),
        (stranger, message | {"chat": stranger.chat}),
        (phone, message | {"chat": group}),
        (phone, message | forwarded),
        (phone, message | {"message_id": 999}),
    ]
    for who, copy in copies:
        who.press(copy, "Approve")
        who.reply(copy, "No.", chat=group if copy["chat"] == group else None)
    phone.reply(message, "Someone else's words.", **forwarded)
    phone.press(None, "", data=buttons(message)["Approve"])
    phone.press(message, "", data=f"approve:{request['id']}:guessed")
    work()
    assert (now(request)["status"], stranger.inbox, len(telegram.toasts)) == ("pending", [], 7)

    phone.press(message, "Approve")
    work()
    assert now(request)["status"] == "approved"


@slow
def test_only_the_projects_that_a_person_owns_now_count(owner, editor, phone, ask, work, now):
    foreign, (request, message) = editor.ask(), ask(subject="Our plans")
    owners = Project.objects.get(address="shop").owners
    owners.clear()
    phone.press(message, "Approve")
    phone.reply(message, "No.")
    work()
    assert (now(request)["status"], phone.about(foreign["ref"])) == ("pending", [])
    assert "Our plans" not in str(phone.inbox)

    owners.add(owner.user)
    work()
    assert "Approve" in buttons(phone.about(request["ref"])[0])


@slow
@sqlite
def test_an_erased_text_leaves_the_chat_and_old_rows_are_forgotten(owner, manager, desk, phone, ask, work, clock):
    secret = "The door opens to periwinkle marmalade"
    (decided, _message), _pending = ask(body=secret), ask(body=secret)
    owner.decide(decided, "approve")
    work()
    owner.do(f"memory/{remember(manager, 'project_fact', secret)['id']}/erase")
    work()
    assert "periwinkle" not in str(phone.inbox)
    assert not any(map(buttons, phone.inbox))

    waiting = ask()[0]
    clock.shift(8 * 24 * 3600)
    sending.forget_old()
    assert [one.confirmation_id for one in TelegramMessage.objects.all()] == [waiting["id"]]
