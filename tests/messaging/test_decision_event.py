import pytest

from messaging.models import Notification
from messaging.services.confirmations import expire_confirmations
from tests.cast import ok


def listen(owner, receiver, *events):
    ok(owner.post("channels", project="shop", kind="webhook", url=receiver.url, events=events), 201)


@pytest.mark.parametrize(
    ("decision", "status", "option"), [("approve", "approved", "Now"), ("reject", "rejected", None)]
)
def test_a_decision_is_announced_to_the_channels_that_want_it(owner, manager, receiver, decision, status, option):
    asked = manager.ask(options=["Now", "Later"])
    listen(owner, receiver, "confirmation.decided")
    listen(owner, receiver, "confirmation.asked")

    owner.decide(asked, decision, option=option)

    queued = Notification.objects.get()
    assert (queued.event, queued.about) == ("confirmation.decided", asked["ref"])
    assert queued.headline == "owner decided on a request in shop"
    assert queued.data == {
        "from": "shop/manager",
        "type": "needs_confirm",
        "status": status,
        "option": option,
        "decided_by": "owner",
        "task": None,
    }


def test_a_question_that_ends_undecided_is_not_announced_as_decided(owner, manager, receiver, clock):
    listen(owner, receiver, "confirmation.decided")
    manager.do(f"confirmations/{manager.ask()['id']}/withdraw")
    manager.ask(supersedes=manager.ask()["id"], expires_in=60)
    clock.shift(61)
    expire_confirmations()

    assert {one["status"] for one in manager.list("confirmations")} == {"withdrawn", "superseded", "expired"}
    assert not Notification.objects.exists()
