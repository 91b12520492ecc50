"""Who may approach whom."""

from portal.errors import HubOnly, LeadOnly
from portal.models import HumanContact, Role


def require_may_reach(sender: Role, recipient: Role) -> None:
    """In a hub team a member speaks with its hub and with nobody else, in either direction."""
    same_team = sender.project_id == recipient.project_id
    if sender.is_member and not (same_team and recipient.is_lead):
        hub = sender.project.lead.address
        raise HubOnly(f"You are a member of a hub team and may write only to its hub. Write to {hub}.", hub=hub)
    if recipient.is_member and not (same_team and sender.is_lead):
        hub = recipient.project.lead.address
        raise HubOnly(f"{recipient.address} hears only from its team's hub. Write to {hub}.", hub=hub)


def require_may_approach_a_person(role: Role) -> None:
    if not role.is_lead and role.project.human_contact == HumanContact.LEAD:
        lead = role.project.lead.address
        raise LeadOnly(f"In this project only the lead approaches a person. Write to {lead}.", lead=lead)
