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


def may_ask_people(me: Json) -> bool:
    return is_role(me) and (me["is_lead"] or me["human_contact"] == "any")


def may_commission(me: Json) -> bool:
    return not is_role(me) or me["is_lead"] or me["topology"] != "hub"
