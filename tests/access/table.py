"""The form of the access table. Each `rows_*.py` beside this file holds one app's `ROWS`."""

from collections.abc import Callable
from dataclasses import dataclass

# The lead of `shop`, two more of its roles, the lead of `blog`, the owner of each project, and a superuser.
CALLERS = ["manager", "writer", "tester", "editor", "owner", "outsider", "boss"]


@dataclass
class Row:
    """`expect` has one status for each of CALLERS, in that order.

    `arrange` gets the cast, makes what the route acts on, and returns the values for the route's `<parts>`.
    `body` is JSON, or a function of those values that gives it. A route that takes something else has `send`.
    """

    method: str
    route: str
    expect: str
    arrange: Callable = lambda cast: {}
    body: dict | Callable | None = None
    send: Callable | None = None
