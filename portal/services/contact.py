"""Who may approach whom."""

from portal.errors import HubOnly, LeadOnly
from portal.models import HumanContact, Role


def may_reach(one: Role, other: Role) -> bool:
    """In a hub team a member speaks with its hub and with nobody else, in either direction."""
    if one == other or not (one.is_member or other.is_member):
        return True
    return one.project_id == other.project_id and (one.is_lead or other.is_lead)


def require_may_reach(sender: Role, recipient: Role) -> None:
    if may_reach(sender, recipient):
        return
    if sender.is_member:
        hub = sender.project.lead.address
        raise HubOnly(f"You are a member of a hub team and may write only to its hub. Write to {hub}.", hub=hub)
    hub = recipient.project.lead.address
    raise HubOnly(f"{recipient.address} hears only from its team's hub. Write to {hub}.", hub=hub)


def may_commission(role: Role) -> bool:
    """In a hub team only the hub gives out and steers tasks."""
    return not role.is_member


def may_approach_a_person(role: Role) -> bool:
    return role.is_lead or role.project.human_contact != HumanContact.LEAD


def require_may_approach_a_person(role: Role) -> None:
    if not may_approach_a_person(role):
        lead = role.project.lead.address
        raise LeadOnly(f"In this project only the lead approaches a person. Write to {lead}.", lead=lead)
