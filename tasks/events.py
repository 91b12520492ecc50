"""The lifecycle events: who is told of each by letter, and how it reads there and in a notification."""

from dataclasses import dataclass
from enum import Enum, auto

from django.utils.translation import gettext_lazy as _

from messaging.services.notifications import EventKind


class Party(Enum):
    TAKER = auto()  # The assignee, else the project's lead.
    WORKER = auto()  # The role that holds it or last held it.
    HOLDER = auto()
    COMMISSIONER = auto()
    REVIEWER = auto()
    NOTIFIED = auto()
    HUB = auto()  # When one of its members acted.


@dataclass(frozen=True, slots=True)
class Lifecycle:
    parties: tuple[Party, ...]
    # For agents. `{who}` and `{task}` are filled in.
    letter: str
    notification: EventKind


_EVERYONE = (Party.COMMISSIONER, Party.NOTIFIED, Party.WORKER, Party.HUB)

LIFECYCLE = {
    "created": Lifecycle(
        (Party.TAKER,),
        "{who} commissioned {task}. Read it on the board, and claim it when it is ready.",
        EventKind(label=_("A task is created"), wording=_("{who} created a task in {project}")),
    ),
    "approved": Lifecycle(
        (Party.COMMISSIONER,),
        "{who} approved {task}.",
        EventKind(label=_("A proposed task is approved"), wording=_("{who} approved a task in {project}")),
    ),
    "ready": Lifecycle(
        (Party.TAKER,),
        "{task} is ready to be claimed.",
        EventKind(label=_("A task becomes ready"), wording=_("A task in {project} is ready")),
    ),
    "submitted": Lifecycle(
        (Party.REVIEWER, Party.HUB),
        "{who} handed in {task}. It stays submitted until its reviewer accepts or returns it.",
        EventKind(label=_("Work is handed in"), wording=_("{who} handed in a task in {project}")),
    ),
    "review_passed": Lifecycle(
        (Party.REVIEWER,),
        "The review of {task} has passed to you. Read its report, then accept or return it.",
        EventKind(label=_("A review passes to another role"), wording=_("Work in {project} has a new reviewer")),
    ),
    "steps_ended": Lifecycle(
        (Party.HOLDER,),
        "The last step of {task} has ended, and your lease has started afresh. Check the result, then complete it.",
        EventKind(label=_("A task's last step ends"), wording=_("The last step of a task in {project} has ended")),
    ),
    "landing": Lifecycle(
        (),
        "",
        EventKind(label=_("A change is cleared to land"), wording=_("A change in {project} is cleared to land")),
    ),
    "landed_late": Lifecycle(
        (Party.COMMISSIONER, Party.WORKER),
        "The landing of {task} was called off too late.",
        EventKind(
            label=_("A change lands after it was called off"),
            wording=_("A change in {project} landed after it was called off"),
        ),
    ),
    "returned": Lifecycle(
        (Party.WORKER,),
        "{who} returned {task}. Read its feedback and claim it again.",
        EventKind(label=_("Work is returned"), wording=_("{who} returned a task in {project}")),
    ),
    "unblocked": Lifecycle(
        (Party.WORKER,),
        "{who} unblocked {task}.",
        EventKind(label=_("A task is unblocked"), wording=_("{who} unblocked a task in {project}")),
    ),
    "changed": Lifecycle(
        (Party.WORKER,),
        "{who} edited {task}.",
        EventKind(label=_("A task is edited"), wording=_("{who} edited a task in {project}")),
    ),
    "closed": Lifecycle(
        _EVERYONE,
        "{who} closed {task}.",
        EventKind(label=_("A task is closed"), wording=_("{who} closed a task in {project}")),
    ),
    "blocked": Lifecycle(
        _EVERYONE,
        "{who} blocked {task}.",
        EventKind(label=_("A task is blocked"), wording=_("{who} blocked a task in {project}")),
    ),
    "cancelled": Lifecycle(
        _EVERYONE,
        "{who} cancelled {task}. Do no more work on it.",
        EventKind(label=_("A task is cancelled"), wording=_("{who} cancelled a task in {project}")),
    ),
    "expired": Lifecycle(
        (Party.COMMISSIONER, Party.WORKER),
        "The lease on {task} ran out, and it is open again.",
        EventKind(label=_("A task's lease runs out"), wording=_("The lease on a task in {project} ran out")),
    ),
    "overdue": Lifecycle(
        (Party.COMMISSIONER, Party.WORKER),
        "{task} is past its deadline.",
        EventKind(label=_("A task is overdue"), wording=_("A task in {project} is overdue")),
    ),
}

# These send no letter: "Needs you" lists the task itself.
WAITS_FOR_A_PERSON = {
    "proposed": EventKind(
        label=_("A proposed task needs approval"),
        wording=_("A task in {project} needs your approval"),
        needs_person=True,
    ),
    "needs_review": EventKind(
        label=_("Work needs a person's review"),
        wording=_("Work in {project} needs your review"),
        needs_person=True,
    ),
    "landing_waits": EventKind(
        label=_("A landing is held up"),
        wording=_("A change in {project} cannot land until you clear the way"),
        needs_person=True,
    ),
    "does_not_land": EventKind(
        label=_("A change keeps failing to land"),
        wording=_("A task in {project} is parked: its change keeps failing to land"),
        needs_person=True,
    ),
    "parked": EventKind(
        label=_("A task is parked"),
        wording=_("A task in {project} is parked: its agents keep stopping"),
        needs_person=True,
    ),
}

NOTIFICATIONS = {f"task.{name}": kind for name, kind in WAITS_FOR_A_PERSON.items()} | {
    f"task.{name}": event.notification for name, event in LIFECYCLE.items()
}
