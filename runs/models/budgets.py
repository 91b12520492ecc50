from django.db import models
from django.db.models import Q
from django.utils import timezone

from portal.models import Project, Role


class BudgetStop(models.Model):
    """Work was waiting, and a daily limit kept its run from starting. With no role, the limit is the project's."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
    role = models.ForeignKey(Role, models.PROTECT, null=True, related_name="+", db_index=False)
    # The name of the limit's field, such as `max_runs_per_day`.
    limit = models.CharField(max_length=24)
    day = models.DateField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="budget_stop_once_for_a_role", fields=["day", "role"]),
            models.UniqueConstraint(
                name="budget_stop_once_for_a_project", fields=["day", "project"], condition=Q(role__isnull=True)
            ),
        ]

    def __str__(self) -> str:
        return f"{self.holder.address} reached its {self.limit}"

    @property
    def holder(self) -> Role | Project:
        return self.role or self.project
