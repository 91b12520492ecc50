"""A read that wrote would wait for the database's lock. portal/db/deferred.py is for what one must write."""

import re

import pytest
from django.db import connection, transaction

from tests.access.test_access import ROWS, cast  # noqa: F401
from tests.access.test_awkward_text import Route

pytestmark = [pytest.mark.slow, pytest.mark.sqlite]


def writes_of(read):
    """With any transaction that it opens, since on SQLite that takes the lock."""
    made = []

    def note(execute, sql, *rest):
        made.append(sql)
        return execute(sql, *rest)

    with connection.execute_wrapper(note):
        read()
    return [sql for sql in made if not re.match(r"\s*(SELECT|WITH)", sql)]


def test_no_route_that_reads_writes(cast, clock):  # noqa: F811
    for caller in vars(cast).values():
        caller.read("me")  # A token's use is noted once a minute.
    for row in {row.route: row for row in ROWS if row.method == "GET"}.values():
        with transaction.atomic():
            route = Route(row, cast)
            path = re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", row.route).format(**route.good["path"])
            assert not writes_of(lambda: route.caller.get(path, **route.good["query"]).getvalue()), path  # noqa: B023
            transaction.set_rollback(True)
