"""Everything that can happen to a task, in one table.

The allowed transitions, the action routes, the admin's buttons, the wording of the audit trail and of the timeline,
and the lifecycle event of each move are read from it. What else a move checks and changes is in its service.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING

from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from portal.verbs import WORDING
from tasks.models import Task
from tasks.models import TaskStatus as Status
from tasks.models.tasks import UNFINISHED

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


class By(Enum):
    """Who may make a move. `tasks/services/permissions.py` enforces it."""

    ANYONE = auto()
    ROLE = auto()
    HOLDER = auto()
    RUNNER = auto()  # Of the role that handed the work in.
    REVIEWER = auto()  # Or a person.
    COMMISSIONER = auto()  # Or the project's lead, or a person.
    PERSON = auto()
    APPROVER = auto()  # A person of the project that raised the escalation.
    PORTAL = auto()


@dataclass(frozen=True, kw_only=True)
class Button:
    label: "StrOrPromise"
    # What the person is told afterwards. `%(task)s` is filled in.
    done: "StrOrPromise"
    icon: str
    style: str = ""
    key: str = ""
    needs_words: bool = False
    # The URL name of a page that first says what it will affect. The button is then a link to it, apart from the rest.
    asks_on: str = ""
    # Statuses that allow the move, but in which "Needs you" leaves the button out.
    page_only_in: Sequence[Status] = ()
    # Whether to show it for this task, whose reports are loaded.
    shown: Callable[[Task], bool] = lambda task: True


@dataclass(frozen=True, kw_only=True, eq=False)
class Move:
    # The last part of `POST /tasks/{n}/…`. Empty if the move has no such route.
    action: str = ""
    by: By
    sources: Sequence[Status] = ()
    # Empty if the status stays. The first is the usual one, and the service may choose another.
    targets: Sequence[Status] = ()
    # As the audit trail stores it (at most 12 characters), and as Activity shows it.
    verb: str
    label: "StrOrPromise"
    # What follows the actor's name in the task's timeline. Empty to leave the move out.
    timeline: "StrOrPromise" = ""
    # A key of `LIFECYCLE` in `tasks/events.py`. Empty if nobody gets a letter.
    event: str = ""
    button: Button | None = None

    def __post_init__(self) -> None:
        MOVES.append(self)


# Each `Move` below adds itself. Buttons are shown in this order.
MOVES: list[Move] = []
# A report is also taken when the lease has run out and nobody has claimed the task since.
_HELD_OR_LAPSED = [Status.IN_PROGRESS, Status.OPEN]

CREATE = Move(by=By.ANYONE, verb="created", label=WORDING["created"], timeline=_("created it"), event="created")
PROPOSE = Move(by=By.ANYONE, verb="proposed", label=WORDING["proposed"], timeline=_("proposed it"))
# Any unfinished task can be edited. These are the statuses that an edit can change.
EDIT = Move(
    by=By.COMMISSIONER,
    sources=[Status.PROPOSED, Status.OPEN, Status.IN_PROGRESS],
    targets=[Status.OPEN, Status.PROPOSED],
    verb="changed",
    label=WORDING["changed"],
    timeline=_("edited it"),
    event="changed",
)

CLAIM = Move(
    action="claim",
    by=By.ROLE,
    sources=[Status.OPEN],
    targets=[Status.IN_PROGRESS],
    verb="claimed",
    label=WORDING["claimed"],
    timeline=_("claimed it"),
)
# Not in the timeline, where it would drown the rest.
EXTEND = Move(action="extend", by=By.HOLDER, sources=[Status.IN_PROGRESS], verb="extended", label=WORDING["extended"])
RELEASE = Move(
    action="release",
    by=By.HOLDER,
    sources=[Status.IN_PROGRESS],
    targets=[Status.OPEN],
    verb="released",
    label=WORDING["released"],
    timeline=_("gave it back"),
    event="ready",
)
COMPLETE = Move(
    action="complete",
    by=By.HOLDER,
    sources=_HELD_OR_LAPSED,
    targets=[Status.CLOSED],
    verb="completed",
    label=pgettext_lazy("audit trail", "Completed"),
    timeline=_("completed it"),
    event="closed",
)
# What `complete` does to a task that has a review.
SUBMIT = Move(
    by=By.HOLDER,
    sources=_HELD_OR_LAPSED,
    targets=[Status.SUBMITTED],
    verb="submitted",
    label=pgettext_lazy("audit trail", "Handed in"),
    timeline=_("handed it in"),
    event="submitted",
)
BLOCK = Move(
    action="block",
    by=By.HOLDER,
    sources=_HELD_OR_LAPSED,
    targets=[Status.BLOCKED],
    verb="blocked",
    label=pgettext_lazy("audit trail", "Blocked"),
    timeline=_("blocked it"),
    event="blocked",
)

APPROVE = Move(
    action="approve",
    by=By.APPROVER,
    sources=[Status.PROPOSED],
    targets=[Status.OPEN],
    verb="approved",
    label=WORDING["approved"],
    timeline=_("approved it"),
    event="approved",
    button=Button(label=_("Approve"), done=_("Approved %(task)s. It is open."), icon="check", style="primary", key="a"),
)
# A person revoked the confirmation that approved it.
UNAPPROVE = Move(
    by=By.PERSON,
    sources=[Status.OPEN, Status.IN_PROGRESS],
    targets=[Status.PROPOSED],
    verb="unapproved",
    label=pgettext_lazy("audit trail", "Approval revoked"),
    timeline=_("revoked its approval"),
)
REJECT = Move(
    action="reject",
    by=By.APPROVER,
    sources=[Status.PROPOSED],
    targets=[Status.CANCELLED],
    verb="rejected",
    label=WORDING["rejected"],
    timeline=_("rejected it"),
    event="cancelled",
    button=Button(label=_("Reject"), done=_("Rejected %(task)s."), icon="close", style="danger", key="r"),
)
ACCEPT = Move(
    action="accept",
    by=By.REVIEWER,
    sources=[Status.SUBMITTED],
    targets=[Status.CLOSED],
    verb="accepted",
    label=pgettext_lazy("audit trail", "Accepted"),
    timeline=_("accepted it"),
    event="closed",
    button=Button(
        label=_("Accept"),
        done=_("Accepted %(task)s. It is closed."),
        icon="check",
        style="primary",
        key="a",
        shown=lambda task: task.is_under_review,
    ),
)
# What `accept` does to a task whose change is to land.
ACCEPT_TO_LAND = Move(
    by=By.REVIEWER, sources=[Status.SUBMITTED], verb=ACCEPT.verb, label=ACCEPT.label, timeline=ACCEPT.timeline
)
RETURN = Move(
    action="return",
    by=By.REVIEWER,
    sources=[Status.SUBMITTED],
    targets=[Status.OPEN],
    verb="returned",
    label=pgettext_lazy("audit trail", "Returned for more work"),
    timeline=_("returned it"),
    event="returned",
    button=Button(
        label=_("Return"), done=_("Returned %(task)s with your feedback."), icon="undo", key="r", needs_words=True
    ),
)
CLOSE = Move(
    action="close",
    by=By.PERSON,
    sources=[Status.SUBMITTED],
    targets=[Status.CLOSED],
    verb="closed as is",
    label=pgettext_lazy("audit trail", "Closed without landing"),
    timeline=_("closed it without landing"),
    event="closed",
    button=Button(
        label=_("Close without landing"),
        done=_("Closed %(task)s without landing it."),
        icon="block",
        shown=lambda task: task.waits_for_runner or task.will_land,
    ),
)
UNBLOCK = Move(
    action="unblock",
    by=By.COMMISSIONER,
    sources=[Status.BLOCKED],
    targets=[Status.OPEN, Status.PROPOSED],
    verb="unblocked",
    label=pgettext_lazy("audit trail", "Unblocked"),
    timeline=_("unblocked it"),
    event="unblocked",
    button=Button(label=_("Unblock"), done=_("Unblocked %(task)s."), icon="play_arrow", style="primary", key="a"),
)
CANCEL = Move(
    action="cancel",
    by=By.COMMISSIONER,
    sources=UNFINISHED,
    targets=[Status.CANCELLED],
    verb="cancelled",
    label=pgettext_lazy("audit trail", "Cancelled"),
    timeline=_("cancelled it"),
    event="cancelled",
    button=Button(
        label=_("Cancel the task"),
        done=_("Cancelled %(task)s."),
        asks_on="admin:tasks_task_cancel",
        icon="close",
        style="danger",
        page_only_in=[Status.SUBMITTED],
        shown=lambda task: task.status != Status.PROPOSED or task.is_for_others_to_approve,
    ),
)

REPORT_CHANGE = Move(
    action="change",
    by=By.RUNNER,
    sources=[Status.SUBMITTED],
    verb="change added",
    label=pgettext_lazy("audit trail", "Change reported"),
    timeline=_("had its runner report the change"),
)
# What `change` does next to a task that has no review and nothing to land.
COMPLETE_WITH_CHANGE = Move(
    by=By.RUNNER,
    sources=[Status.SUBMITTED],
    targets=[Status.CLOSED],
    verb=COMPLETE.verb,
    label=COMPLETE.label,
    timeline=COMPLETE.timeline,
    event="closed",
)
START_LANDING = Move(
    by=By.PORTAL,
    sources=[Status.SUBMITTED],
    verb="landing",
    label=pgettext_lazy("audit trail", "Cleared to land"),
    timeline=_("cleared its change to land"),
    event="landing",
)
LAND = Move(
    action="land",
    by=By.RUNNER,
    sources=[Status.SUBMITTED],
    targets=[Status.CLOSED],
    verb="landed",
    label=pgettext_lazy("audit trail", "Landed"),
    timeline=_("had its runner land the change"),
    event="closed",
)
# The other things that `land` can do.
WAIT_TO_LAND = Move(
    by=By.RUNNER,
    sources=[Status.SUBMITTED],
    verb="held up",
    label=pgettext_lazy("audit trail", "Landing held up"),
    timeline=_("found its landing held up"),
)
FAIL_TO_LAND = Move(
    by=By.RUNNER,
    sources=[Status.SUBMITTED],
    targets=[Status.OPEN],
    verb="not landed",
    label=pgettext_lazy("audit trail", "Failed to land"),
    timeline=_("heard from its runner that the change did not land"),
    event="returned",
)
GIVE_UP_LANDING = Move(
    by=By.RUNNER,
    sources=[Status.SUBMITTED],
    targets=[Status.BLOCKED],
    verb=FAIL_TO_LAND.verb,
    label=FAIL_TO_LAND.label,
    timeline=FAIL_TO_LAND.timeline,
    event="blocked",
)
LAND_LATE = Move(
    by=By.RUNNER,
    verb="landed late",
    label=pgettext_lazy("audit trail", "Landed after it was called off"),
    timeline=_("had its runner land the change before it heard that this was called off"),
    event="landed_late",
)

EXPIRE = Move(
    by=By.PORTAL,
    sources=[Status.IN_PROGRESS],
    targets=[Status.OPEN],
    verb="expired",
    label=WORDING["expired"],
    timeline=_("reopened it: the lease ran out"),
    event="expired",
)
PARK = Move(
    by=By.PORTAL,
    sources=[Status.IN_PROGRESS],
    targets=[Status.BLOCKED],
    verb="parked",
    label=pgettext_lazy("audit trail", "Parked"),
    timeline=_("parked it: the lease ran out again"),
    event="blocked",
)
# A dependency was cancelled, or the task's assignee, holder or project was archived.
STRAND = Move(
    by=By.PORTAL,
    sources=[Status.PROPOSED, Status.OPEN, Status.IN_PROGRESS],
    targets=[Status.BLOCKED],
    verb=BLOCK.verb,
    label=BLOCK.label,
    timeline=BLOCK.timeline,
    event="blocked",
)
BECOME_READY = Move(
    by=By.PORTAL,
    verb="readied",
    label=pgettext_lazy("audit trail", "Dependencies closed"),
    timeline=_("found its dependencies closed"),
    event="ready",
)
BECOME_DUE = Move(
    by=By.PORTAL,
    verb="came due",
    label=pgettext_lazy("audit trail", "Time to start"),
    timeline=_("found that its time to start had come"),
    event="ready",
)
APPROVE_PLAN = Move(
    by=By.PORTAL,
    verb="plan opened",
    label=pgettext_lazy("audit trail", "Plan approved"),
    timeline=_("found its plan approved"),
    event="ready",
)
END_STEPS = Move(
    by=By.PORTAL,
    verb="steps ended",
    label=pgettext_lazy("audit trail", "Last step ended"),
    timeline=_("found that its last step had ended"),
    event="steps_ended",
)
BECOME_OVERDUE = Move(
    by=By.PORTAL,
    verb="overdue",
    label=pgettext_lazy("audit trail", "Deadline missed"),
    timeline=_("found it past its deadline"),
    event="overdue",
)


def transitions() -> set[tuple[Status, Status]]:
    return {(old, new) for move in MOVES for old in move.sources for new in move.targets if old != new}
