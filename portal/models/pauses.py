from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Pause:
    """Why a role is given no work."""

    # The addresses of what a person paused: the role, its project, or both. With none, the portal paused the role.
    of: tuple[str, ...]
    # The person's words, or nothing.
    reason: str

    @property
    def fact(self) -> str:
        if not self.of:
            return "The portal paused this role, since its runs got nowhere. Only a person can resume it"
        what = " and ".join(self.of)
        return f"A person paused {what}, so nothing can be claimed until they resume it"

    @property
    def detail(self) -> str:
        """One line for an agent: what is paused, and the person's words."""
        words = " ".join(self.reason.split())
        return f"{self.fact}; they wrote: “{words}”" if words else f"{self.fact}."
