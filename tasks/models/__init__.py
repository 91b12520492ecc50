from tasks.models.history import LostClaim, Note, Remark, Report, ReportKind
from tasks.models.reservations import HeldKey, Reservation, WantedKey
from tasks.models.schedules import Schedule
from tasks.models.tasks import ApprovalRequest, BoardLink, Dependency, Review, Task, TaskStatus

__all__ = [
    "ApprovalRequest",
    "BoardLink",
    "Dependency",
    "HeldKey",
    "LostClaim",
    "Note",
    "Remark",
    "Report",
    "ReportKind",
    "Reservation",
    "Review",
    "Schedule",
    "Task",
    "TaskStatus",
    "WantedKey",
]
