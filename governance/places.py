"""Whom a piece of memory is for."""

from dataclasses import dataclass
from typing import Self

from governance.models import Memory, Scope
from portal.models import Project, Role

GLOBAL_SHELF = "global"


@dataclass(frozen=True, slots=True)
class Place:
    """`role` is the one it is written by or for, in any scope."""

    scope: Scope
    project: Project | None = None
    role: Role | None = None

    @classmethod
    def of(cls, memory: Memory) -> Self:
        return cls(Scope(memory.scope), memory.project, memory.role)

    @classmethod
    def of_role(cls, role: Role) -> Self:
        return cls(Scope.ROLE, role.project, role)

    @property
    def shelf(self) -> str:
        return self._shelves()[self.scope]

    @property
    def in_view(self) -> list[str]:
        """Every shelf that its role or project reads."""
        return list(self._shelves().values())

    @property
    def shared_view(self) -> list[str]:
        """The shelves that all of its readers read: its own and the wider ones."""
        return self.in_view[self.in_view.index(self.shelf) :]

    @property
    def turn(self) -> str:
        """Writers take turns by project, since a text that is not there yet has no row to lock."""
        return f"memory:{self.project.pk if self.project else GLOBAL_SHELF}"

    def _shelves(self) -> dict[Scope, str]:
        shelves = {Scope.ROLE: f"role:{self.role.pk}"} if self.role else {}
        if self.project:
            shelves[Scope.PROJECT] = f"project:{self.project.pk}"
        return shelves | {Scope.GLOBAL: GLOBAL_SHELF}
