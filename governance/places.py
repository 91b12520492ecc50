"""Whom a piece of memory is for."""

from dataclasses import dataclass
from typing import Self

from governance.models import Memory, Scope
from portal.models import Project, Role

GLOBAL_NAMESPACE = "global"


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
    def namespace(self) -> str:
        return self._namespaces()[self.scope]

    @property
    def in_view(self) -> list[str]:
        """Every namespace that its role or project reads."""
        return list(self._namespaces().values())

    @property
    def shared_view(self) -> list[str]:
        """The namespaces that all of its readers read: its own and the wider ones."""
        return self.in_view[self.in_view.index(self.namespace) :]

    @property
    def lock_name(self) -> str:
        """Writers lock by project, since a text that is not there yet has no row to lock."""
        return f"memory:{self.project.pk if self.project else GLOBAL_NAMESPACE}"

    def _namespaces(self) -> dict[Scope, str]:
        namespaces = {Scope.ROLE: f"role:{self.role.pk}"} if self.role else {}
        if self.project:
            namespaces[Scope.PROJECT] = f"project:{self.project.pk}"
        return namespaces | {Scope.GLOBAL: GLOBAL_NAMESPACE}
