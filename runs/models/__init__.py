from runs.models.budgets import BudgetStop
from runs.models.runs import Outcome, Run, RunnerState, RunStatus
from runs.models.transcripts import EntryKind, TranscriptEntry

__all__ = ["BudgetStop", "EntryKind", "Outcome", "Run", "RunStatus", "RunnerState", "TranscriptEntry"]
