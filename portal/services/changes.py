from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from decimal import Decimal
from typing import Any, TypedDict

from django.db.models import Model

from portal.actors import Actor
from portal.extensions import ExtensionPoint
from portal.models import Project, Role


class Budget(TypedDict, total=False):
    max_runs_per_day: int | None
    max_tokens_per_day: int | None
    max_usd_per_day: Decimal | None
    max_run_minutes: int | None


@ExtensionPoint
def settings_changed(*, actor: Actor, holder: Role | Project) -> None:
    """A person changed a role or a project: perhaps paused it, or changed its budget."""


@ExtensionPoint
def around_team_change(project: Project) -> AbstractContextManager[None]:
    """Entered before a project's lead or topology changes, or it or a role is archived or restored, and left after."""
    raise NotImplementedError


@contextmanager
def changing_team(project: Project, *, really: bool) -> Iterator[None]:
    with ExitStack() as stack:
        for watcher in around_team_change(project) if really else []:
            stack.enter_context(watcher)
        yield


def apply_changes(instance: Model, wanted: Mapping[str, Any]) -> dict[str, Any]:
    """Set the attributes, and return those that really changed, so that a repeated edit leaves no trace."""
    changed = {name: value for name, value in wanted.items() if getattr(instance, name) != value}
    for name, value in changed.items():
        setattr(instance, name, value)
    return changed
