"""What a request sees after it has waited for another's row lock. SQLite's writers never overlap."""

import pytest

from tests.cast import refused
from tests.racing import overtaken

pytestmark = [pytest.mark.postgresql, pytest.mark.django_db(transaction=True)]


def test_the_loser_of_two_racing_decisions_is_told_who_decided(owner, boss, manager):
    path = f"confirmations/{manager.ask()['id']}/decide"

    second = overtaken(lambda: boss.post(path, decision="reject"), lambda: owner.post(path, decision="approve"))

    answer = refused(second, 409, "already_decided")
    assert (answer["status"], answer["decided_by"]) == ("approved", "owner")
