"""The rule of one holder, which letters and tasks share."""

from typing import Protocol

from portal.errors import AttemptRequired, StaleClaim


class Claimable(Protocol):
    @property
    def ref(self) -> str: ...
    @property
    def attempt(self) -> int:
        """How many times it has been claimed."""

    @property
    def lost_attempt(self) -> int:
        """The first attempt that was taken from its holder, who may not know it; 0 if none was."""


def require_latest_attempt(claimed: Claimable, attempt: int | None) -> None:
    """Several processes may share a role, so only the attempt tells the holder from one that lost its claim."""
    if attempt is None and 0 < claimed.lost_attempt < claimed.attempt:
        raise AttemptRequired(
            f"{claimed.ref} was claimed again after a claim was lost. Send the `attempt` that your own claim returned."
        )
    if attempt not in (None, claimed.attempt):
        raise StaleClaim(f"Attempt {attempt} is not the latest claim on {claimed.ref}. Stop working on it.")
