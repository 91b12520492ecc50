from runs.models.budgets import BudgetStop
from runs.models.permissions import CallKind, Match, PermissionCall, PermissionRequest, StandingPermission
from runs.models.runs import Outcome, Run, RunnerState, RunStatus
from runs.models.transcripts import EntryKind, TranscriptEntry

__all__ = [
    "BudgetStop",
    "CallKind",
    "EntryKind",
    "Match",
    "Outcome",
    "PermissionCall",
    "PermissionRequest",
    "Run",
    "RunStatus",
    "RunnerState",
    "StandingPermission",
    "TranscriptEntry",
]
