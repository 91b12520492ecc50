"""Arguments and conditions that several of the portal's tools have."""

from portal.client.mcp.table import Arg
from portal.client.rest import Json

ATTEMPT = Arg("integer", "From your claim")
LEASE = Arg("integer")
ATTACHMENTS = Arg("array", "From put_file")
CITES = Arg("array", "Approvals, e.g. c:3")
TASK = Arg(description="Related, e.g. #7")


def is_role(me: Json) -> bool:
    return bool(me["kind"] == "role")


# The server says what a role may do. An older one does not, and then the tool is offered and the server refuses.
def may_ask_people(me: Json) -> bool:
    return is_role(me) and bool(me.get("may_ask_a_person", True))


def may_commission(me: Json) -> bool:
    return not is_role(me) or bool(me.get("may_commission", True))
