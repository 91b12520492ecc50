"""Calls that race, each on a connection of its own."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from tests.cast import Caller
from tests.runs.permissions import at_work, decide, question

pytestmark = pytest.mark.django_db(transaction=True)


def test_of_racing_calls_a_person_is_asked_once_and_each_approval_allows_one(owner, writer):
    run = at_work(owner, writer)

    def ask(number):
        try:
            return Caller(writer.token).do(f"runs/{run.id}/permissions", **question(call=f"racer-{number}"))
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as threads:
        for approvals in range(4):
            answers = list(threads.map(ask, range(6)))
            assert sum(answer["status"] == "allowed" for answer in answers) == approvals
            [ref] = {answer["confirmation"] for answer in answers if answer["status"] == "pending"}
            decide(owner, {"confirmation": ref})
