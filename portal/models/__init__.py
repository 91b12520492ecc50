from portal.models.book import HumanContact, Project, Role, Topology
from portal.models.events import ActorKind, Event
from portal.models.follow_ups import FollowUp
from portal.models.heartbeats import Heartbeat, Uptime
from portal.models.idempotency import IdempotencyKey
from portal.models.indexes import IndexProgress
from portal.models.pauses import Pause
from portal.models.preferences import Preference
from portal.models.submissions import Submission
from portal.models.tokens import Token
from portal.models.visits import Visit
from portal.models.wakeups import Wakeup

__all__ = [
    "ActorKind",
    "Event",
    "FollowUp",
    "Heartbeat",
    "HumanContact",
    "IdempotencyKey",
    "IndexProgress",
    "Pause",
    "Preference",
    "Project",
    "Role",
    "Submission",
    "Token",
    "Topology",
    "Uptime",
    "Visit",
    "Wakeup",
]
