from runs.models.budgets import BudgetStop
from runs.models.runs import Outcome, Run, RunnerState, RunStatus

__all__ = ["BudgetStop", "Outcome", "Run", "RunStatus", "RunnerState"]
