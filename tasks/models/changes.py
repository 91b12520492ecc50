"""The commit that a completion report hands in. The server knows its ids and its diff, and no repository."""

from dataclasses import dataclass

from django.db import models
from django.utils.translation import gettext_noop

from portal.refs import Kind

# The portal's own causes for `landing_waits_for`.
RUNNER_GONE = gettext_noop(
    "No runner is there to take this change on. Start “portal run” again on the agent’s machine, with the same options."
)
RUNNER_SILENT = gettext_noop("Its runner has said nothing of this change for an hour. Look at what it prints.")


@dataclass(frozen=True, kw_only=True)
class Change:
    branch: str
    base: str
    commit: str
    base_commit: str | None = None
    files: int | None = None
    insertions: int | None = None
    deletions: int | None = None
    # The id of a file that the report carries, so that whoever sees the report may open it.
    diff: int | None = None
    diff_sha256: str | None = None

    @property
    def diff_ref(self) -> str | None:
        return Kind.FILE.ref(self.diff) if self.diff else None

    @property
    def short_commit(self) -> str:
        return self.commit[:10]

    @property
    def is_empty(self) -> bool:
        """Only if it says so. A change that leaves out its diff and counts may still have something to land."""
        return self.diff is None and (self.files == 0 or self.commit == self.base_commit)


class Landing(models.TextChoices):
    """How far a report's change has come. It is blank for one that is not to land."""

    EXPECTED = "expected"
    CLEARED = "cleared"
    LANDED = "landed"
    # After the task had been cancelled, returned or closed.
    LANDED_LATE = "landed_late"
    CONFLICT = "conflict"
    CHECK_FAILED = "check_failed"
    MISMATCH = "mismatch"
